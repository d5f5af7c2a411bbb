// The outcome of some conditions, with its reasons, and the two ways to combine outcomes.
#pragma once

#include "bounds/search/search.hpp"
#include "certifier/analysis/figures.hpp"
#include "certifier/conditions/objection.hpp"

namespace wai::audit {

using report::Outcome;

// Work that a vendor's compiler must do: the specification's rewrites 1, 3, 5, 6 and 7. Its
// rewrites 2 and 4 change nothing in the model.
enum class Rewrite : std::uint8_t {
  equal_pair,
  floor_by_bias,
  unit_stride,
  offset_activations,
  constant_result
};

// A mode that a node holds in, and how that requantises some of its channels.
struct ModeUse {
  std::size_t mode = 0;
  std::optional<Rounding> rounding{};
  bool is_other_rounding = false;  // than the model's, with the same results
  bool shortens_multiplier = false;

  auto operator<=>(const ModeUse&) const = default;
};

// It has no default, and holds only where one of the first two functions says why.
struct Judgement {
  Outcome outcome;
  std::vector<Objection> objections{};  // none exactly if it holds, or was never judged
  std::set<Rewrite> rewrites{};
  std::set<ModeUse> uses{};
  // What could decide it or, if it fails, could show a cause that comes no later on the data's way.
  std::vector<bounds::SearchTask> tasks{};
  std::optional<AccumulatorRange> sums{};
  // Of each other quantity that was found within its limit, where it comes nearest to that.
  std::vector<report::Figure> figures{};

  // The target sets no such condition, or the caller is about to require each one.
  static Judgement nothing_required() { return {Outcome::holds}; }
  // A constant or a proved interval has just been found within its limit.
  static Judgement met() { return {Outcome::holds}; }
  // The work ended before it came to the node.
  static Judgement never_judged() { return {Outcome::undetermined}; }
  static Judgement open(const Reason& reason, const Number& severity = 0);
  static Judgement refuted(const Reason& reason, const Number& severity = 0,
                           std::vector<Shown> shown = {});

  bool holds() const { return outcome == Outcome::holds; }
  bool fails() const { return outcome == Outcome::fails; }
  bool is_judged() const { return holds() || !objections.empty(); }

  // That of its earliest objection.
  Stage stage() const;

  // Both must hold.
  void require(Judgement other);
  // Says that all of this is about these channels, and so is settled only by one of them alone.
  void locate(bounds::ChannelRun channels);
  // From fails to undetermined, when a refutation rests on something that no decode has shown.
  void make_undetermined(Doubt doubt);
};

// Says that all of a judgement is about this mode.
Judgement in_mode(const Mode& mode, Judgement judgement);

// Gathers ways to meet a condition, of which one is enough.
class Alternatives {
 public:
  // True once one holds with no rewrite, so that the caller can stop.
  bool add(Judgement alternative);
  bool one_holds() const { return !best_.empty() && best_.front().holds(); }
  Judgement best() &&;
  // Where the ways are modes: those that get furthest on the data's way speak, in that order.
  Judgement nearest_mode() &&;

 private:
  std::vector<Judgement> best_;  // all have one outcome, and if that is holds, the fewest rewrites
};

}  // namespace wai::audit
