// The outcome of some conditions, with its reasons, and the two ways to combine outcomes.
#pragma once

#include "bounds/search/search.hpp"
#include "certifier/analysis/figures.hpp"
#include "certifier/conditions/objection.hpp"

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

// It has no default, and holds only where one of the first three functions says why.
struct Judgement {
  Outcome outcome;
  std::vector<Objection> objections{};  // none exactly if it holds
  std::set<Rewrite> rewrites{};
  std::vector<bounds::SearchTask> tasks{};  // what could decide it, if it is undetermined
  std::optional<AccumulatorRange> sums{};

  // The target sets no such condition, or the caller is about to require each one.
  static Judgement nothing_required() { return {Outcome::holds}; }
  // A constant or a proved interval has just been found within its limit.
  static Judgement met() { return {Outcome::holds}; }
  static Judgement met_by(Rewrite rewrite) { return {Outcome::holds, {}, {rewrite}}; }
  static Judgement open(const Reason& reason, const Number& severity = 0);
  static Judgement refuted(const Reason& reason, const Number& severity = 0,
                           std::vector<Shown> shown = {});

  bool holds() const { return outcome == Outcome::holds; }
  bool fails() const { return outcome == Outcome::fails; }

  // Both must hold.
  void require(Judgement other);
  // Says that all of this is about these channels, and so is settled only by one of them alone.
  void locate(bounds::ChannelRun channels);
  // From fails to undetermined, when a refutation rests on something that no decode has shown.
  void make_undetermined(Doubt doubt);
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
