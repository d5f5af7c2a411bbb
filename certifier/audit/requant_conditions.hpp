// Whether a target can requantise one channel, after rewrites 1 to 4.
#pragma once

#include "certifier/audit/node_case.hpp"

namespace wai::audit {

struct RequantChannel {
  whg1::Requant::Channel rq;
  Interval t;       // proved
  Measure measure;  // of rq.t
  std::uint32_t channel = 0;
};

// The conditions that depend on the pre bias, once it is lowered by this much.
using BiasConditions = std::function<Judgement(const Number& lowered)>;

// One mode of one node.
class RequantJudge {
 public:
  RequantJudge(const NodeCase& node, const Mode& mode);

  Judgement judge(const RequantChannel& channel, const BiasConditions& bias_conditions) const;
  // The condition on the pre bias itself, which rewrites have changed by `moved`.
  Judgement judge_bias(std::int64_t bias, const Number& moved) const;

 private:
  Judgement judge_scaling(const RequantChannel& channel, const TwoRoundings& original) const;
  Judgement judge_unit(const RequantChannel& channel, const TwoRoundings& original,
                       const RequantUnit& unit) const;
  Judgement judge_ranges(const RequantChannel& channel, const TwoRoundings& two,
                         const RequantUnit& unit) const;
  Judgement judge_result(const RequantChannel& channel, const TwoRoundings& two) const;

  const NodeCase& node_;
  const Mode& mode_;
  std::vector<RequantUnit> units_;  // with their windows placed
  std::optional<Limit> tensor_;
  std::optional<Limit> bias_;
  std::optional<Limit> post_bias_;
};

}  // namespace wai::audit
