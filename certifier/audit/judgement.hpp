// The outcome of some conditions, with its reasons, and the two ways to combine outcomes.
#pragma once

#include "bounds/search/search.hpp"
#include "certifier/audit/limit.hpp"
#include "certifier/audit/rules.hpp"

namespace wai::audit {

using report::Outcome;

// In the specification's order, with its rule 4 as two.
enum class Rewrite : std::uint8_t {
  equal_pair,
  roundings_agree,
  floor_by_bias,
  same_results,
  constant_result,
  unit_stride,
  offset_activations
};

// A value that a witness shows.
struct Shown {
  std::string key;
  bounds::Sighting sighting;
};

// Why a condition is not met.
struct Objection {
  Outcome outcome = Outcome::undetermined;
  report::Rule rule{};
  std::string key{};
  std::vector<std::string> clauses{};
  std::string expected{};
  std::string actual{};
  std::string remedy{};
  std::vector<Shown> shown{};
  std::optional<std::uint32_t> channel{};  // the one that the clauses speak of
  std::uint64_t channels = 1;              // that have the same cause
  std::set<std::size_t> modes{};
  Number severity{};  // of two channels with one cause, the more severe is quoted
};

// What a convolution puts into the accumulator of one mode, after any rewrite.
struct Load {
  Limit limit;
  bounds::Hull proved{};
  bounds::Hull attained{};
};

struct Judgement {
  Outcome outcome = Outcome::holds;
  std::vector<Objection> objections{};  // each has this outcome
  std::set<Rewrite> rewrites{};
  std::vector<bounds::Quest> quests{};  // what could settle it, if it is undetermined
  std::optional<Load> load{};

  static Judgement of(Objection objection);

  bool holds() const { return outcome == Outcome::holds; }
  bool fails() const { return outcome == Outcome::fails; }

  // Both must hold.
  void require(Judgement other);
  // Says that all of this is about these channels, and so is settled only by one of them alone.
  void locate(bounds::ChannelRun channels);
  // From fails to undetermined, when a refutation rests on something that no decode has shown.
  void doubt(const std::string& reason);
};

// Gathers ways to meet a condition, of which one is enough.
class Alternatives {
 public:
  // True once one holds, so that the caller can stop.
  bool add(Judgement alternative);
  Judgement best() &&;

 private:
  std::vector<Judgement> best_;  // all have one outcome
};

}  // namespace wai::audit
