// What the reference kernels of TensorFlow Lite need of a .tflite model. Their operands and their
// roundings are the file's own, so only a range can break.
#include "certifier/conditions/conditions.hpp"
#include "certifier/conditions/requant_conditions.hpp"

namespace wai::audit {
namespace {

constexpr Bits word{32};
constexpr Bits wide_sum{64};
constexpr Bits wide_requant_input{48};

// The accumulator holds every term too.
Judgement judge_partial_sums(const NodeCase& node, whg1::SumKeys keys, const Limit& limit) {
  Judgement all = node.intermediate_within(quantity::Sum{keys.acc, 0, false, {}}, keys.acc, limit);
  if (!node.proof.proved) return all;
  all.sums.emplace(AccumulatorRange{limit}).proved.add(node.proved(keys.acc));
  add_sum_needs(node, limit, all.objections);
  return all;
}

// Where the shift is below 31, the kernels shift t to the left by the difference before they
// multiply.
Judgement judge_requant_inputs(const NodeCase& node, const whg1::Requant& requant, bool is_wide) {
  Judgement all = Judgement::nothing_required();
  const std::optional<Limit> no_limit;
  for (const bounds::ChannelProof& run : node.proof.runs) {
    const std::uint32_t first = run.channels.first;
    const whg1::Requant::Channel rq = requant.channel(first);
    const bool shifts_left =
        requant.rounding == Rounding::twice && rq.shift < whg1::first_of_two_shifts;
    const Bits bits = is_wide ? wide_requant_input : (shifts_left ? Bits{rq.shift + 1} : word);
    Judgement own = judge_requant_input(
        node,
        {rq, node.proved(run, Key::rq_t), Measure::of(node.id, Key::rq_t), first, run.channels,
         no_limit},
        {0, shifts_left ? std::optional(rq.shift) : std::nullopt}, Limit::of_width(bits));
    node.locate(own, run.channels);
    all.require(std::move(own));
  }
  return all;
}

}  // namespace

Judgement judge_in_interpreter(const NodeCase& node) {
  const whg1::Origin& origin = *node.origin;
  const Limit int32 = Limit::of_width(word);
  const whg1::Requant* requant = whg1::requant_of(node.parameters->op);
  if (requant == nullptr) return node.result_within(int32);

  const bool is_wide = origin.sum && origin.sum->is_wide;
  const std::optional<whg1::SumKeys> keys = node.certified.sum_keys();
  Judgement all =
      keys ? judge_partial_sums(
                 node, *keys,
                 Limit::of_width(is_wide ? wide_sum : word).narrowed(node.target.narrowed_by))
           : Judgement::nothing_required();
  // What follows an overflow is no cause of its own.
  if (!all.fails()) all.require(judge_requant_inputs(node, *requant, is_wide));
  if (!all.fails())
    all.require(node.intermediate_within(quantity::RequantOutput(), Key::rq_q, int32));
  if (!all.fails() && origin.zero_point != 0) {
    all.require(node.intermediate_within(quantity::BeforeZeroPoint{origin.zero_point}, Key::rq_y,
                                         Limit(Math().offset(int32.range(), -origin.zero_point))));
  }
  return all;
}

}  // namespace wai::audit
