// Whether a mode can requantise one channel, after rewrites 3 and 7.
#pragma once

#include "certifier/conditions/node_case.hpp"

namespace wai::audit {

// One channel of a run, and for a chscale one of its rows.
struct RequantPlace {
  const bounds::ChannelProof& run;
  std::uint32_t channel = 0;
  std::uint32_t row = 0;
};

// The same with its parameters.
struct RequantChannel {
  whg1::Requant::Channel rq;
  Interval t;       // proved, and clipped where the accumulator saturates
  Measure measure;  // of rq.t
  std::uint32_t channel = 0;
  bounds::ChannelRun run;              // all that a proof for this channel stands for
  const std::optional<Limit>& tensor;  // the target's, with its window placed
};

struct BeforeScaling {
  Judgement judgement;
  std::optional<Interval> reach{};  // the values of rq.t that a saturating accumulator can pass on
  bool may_clip_more = false;       // than `reach` says, so that no rq.t refutes anything
};

// The conditions that depend on the pre bias, once it is lowered by this much. For a certificate
// alone both are 0, since its intervals hold the sums with the bias and without.
using BiasConditions = std::function<BeforeScaling(std::int64_t pre_bias, const Number& lowered)>;

// One mode of one node.
class RequantJudge {
 public:
  RequantJudge(const NodeCase& node, const Mode& mode);

  Judgement judge(const RequantPlace& place, const BiasConditions& bias_conditions) const;
  // The condition on the pre bias itself, which rewrites have changed by `moved`.
  Judgement judge_bias(std::int64_t bias, const Number& moved) const;

 private:
  std::optional<RequantChannel> channel_at(const RequantPlace& place) const;
  Judgement judge_post_bias(const std::optional<RequantChannel>& channel) const;
  Judgement judge_scaling(const RequantChannel& channel, const TwoRoundings& original,
                          const std::optional<Interval>& reach) const;

  const NodeCase& node_;
  const Mode& mode_;
  std::vector<RequantUnit> units_;  // with their windows placed
  std::optional<Limit> tensor_;
  std::optional<Limit> bias_;
  std::optional<Limit> post_bias_;
};

// The model's rounding on both sides.
TwoRoundings as_in_model(const NodeCase& node, const whg1::Requant::Channel& rq);

// `original` has the model's own scale.
Judgement judge_unit(const NodeCase& node, const RequantChannel& channel,
                     const TwoRoundings& original, const Mode& mode, const RequantUnit& unit);
Judgement judge_requant_input(const NodeCase& node, const RequantChannel& channel,
                              const quantity::RequantInput& what, const Limit& limit);

// Whether the target's result before the policy is within "tensor".
Judgement judge_result(const NodeCase& node, const RequantChannel& channel,
                       const TwoRoundings& two);
// Whether the two give the same results after the policy.
Judgement judge_rounding(const NodeCase& node, const RequantChannel& channel,
                         const TwoRoundings& two);

}  // namespace wai::audit
