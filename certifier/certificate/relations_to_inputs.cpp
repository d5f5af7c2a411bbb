#include "certifier/certificate/requirements.hpp"

namespace wai::certifier {
namespace {

using namespace requirements;

constexpr std::uint32_t most_leaky_shift = 63;

class ByInputs : public Requirements {
 public:
  ByInputs(const bounds::NodeBounds& node, const FixedParameters& fixed,
           std::span<const Interval> inputs)
      : Requirements(node, fixed), inputs_(inputs) {}

  void operator()(const whg1::Conv& /*op*/) { convolution(Key::conv_term); }
  void operator()(const whg1::ConvTranspose& /*op*/) { convolution(Key::convt_term); }
  void operator()(const whg1::Gram& /*op*/) { product(Key::gram_term); }
  void operator()(const whg1::Apply& /*op*/) { product(Key::apply_term); }
  void operator()(const whg1::Mul& /*op*/) { product(Key::mul_p); }
  void operator()(const whg1::LayernormC& /*op*/) { require_layernorm(&x()); }
  void operator()(const whg1::Softmax& /*op*/) { require_softmax(x()); }
  void operator()(const whg1::Fill& /*op*/) {}

  void operator()(const whg1::Chscale& /*op*/) {
    require(at(Key::rq_t) == x(), Key::rq_t, "equal the input");
  }

  void operator()(const whg1::Rescale& /*op*/) {
    const Interval& t = at(Key::rq_t);
    require(fixed_.lacks_pre_bias ? t == x() : width_of(t) >= width_of(x()), Key::rq_t,
            "be the input plus its pre bias");
  }

  void operator()(const whg1::Igdn& /*op*/) {
    require(at(Key::igdn_x2) == math_.product(abs(x()), abs(x())), Key::igdn_x2,
            "be the square of the input");
    require(at(Key::igdn_xr) == math_.product(x(), at(Key::igdn_r)), Key::igdn_xr,
            "be the input times igdn.r");
  }

  void operator()(const whg1::L2norm& /*op*/) {
    require(at(Key::l2_total).hi > math_.multiply(x().magnitude(), x().magnitude()), Key::l2_total,
            "pass the square of the input");
  }

  void operator()(const whg1::Elu& /*op*/) {
    if (const auto op = elu_of_product()) require_all_of(Replay(*op, inputs_));
  }

  void operator()(const whg1::Leaky& op) {
    if (x().lo >= 0) return require_all_of(Replay(op, inputs_));
    // The product that is furthest from 0 is that of the least input.
    const Interval& p = at(Key::leaky_p);
    const auto slope = exact_quotient(p.magnitude() == p.hi ? p.hi : p.lo, x().lo);
    if (!require(slope && all_int64().holds(*slope), Key::leaky_p, "be a multiple of the input"))
      return;
    const auto replay = [&](std::uint32_t shift) {
      return Replay(whg1::Leaky{static_cast<std::int64_t>(slope->small()), shift}, inputs_);
    };
    require_keys_of(replay(0));
    require(broken() || std::ranges::any_of(
                            std::views::iota(0U, most_leaky_shift + 1),
                            [&](std::uint32_t shift) { return replay(shift).result == result_; }),
            the_result, "follow from leaky.p and the input");
  }

  void operator()(const whg1::Lut16& /*op*/) {
    require(Interval{-32767, 32767}.holds(x()) && (x().lo != x().hi || result_.lo == result_.hi),
            the_result, "be entries of a table that the input stays in");
  }

  // If any range gives this result, then the result itself does.
  void operator()(const whg1::Clamp& /*op*/) {
    require(clamped(x(), fixed_.clamp ? Interval::of(*fixed_.clamp) : result_) == result_,
            the_result, "be the input, clamped");
  }

  template <class Op>
    requires bounds::KeepsValues<Op> || OneOf<Op, whg1::Add, whg1::Concat, whg1::SubposMerge,
                                              whg1::ChunkAdd, whg1::Relu, whg1::Abs, whg1::Sigmoid>
  void operator()(const Op& op) {
    require_all_of(Replay(op, inputs_));
  }

 private:
  const Interval& x() const { return inputs_.front(); }

  void product(Key key) {
    require(at(key) == math_.product(x(), inputs_[1]), key, "be the product of the inputs");
  }

  void convolution(Key key) {
    const Interval& term = at(key);
    // The width of [0, 0] is our reading.
    if (term == Interval{}) return;
    const Bits bits = *node_.weight_bits;
    require(node_.input_bits.front() == x().bits(), key, "come from an input of mac's a_bits");
    require(is_multiple(term, x(), Interval::of_width(bits)), key,
            "be the input times weights within mac's w_bits");
    if (bits.value < 2) return;
    // Some weight is at least as far from 0 as one of these two.
    const Number least = Number::power_of_two(bits.value - 2);
    require(with_zero(term).holds(math_.scaled(least, x())) ||
                with_zero(term).holds(math_.scaled(math_.subtract(-least, 1), x())),
            key, "hold the input times a weight that needs mac's w_bits");
  }

  std::span<const Interval> inputs_;
};

}  // namespace

std::optional<BrokenRelation> broken_by_inputs(const bounds::NodeBounds& node,
                                               const FixedParameters& fixed,
                                               std::span<const Interval> inputs) {
  ByInputs relations(node, fixed, inputs);
  std::visit(relations, node.op.blank());
  return relations.broken();
}

std::size_t deciding_inputs(const whg1::Operator& op) {
  if (std::holds_alternative<whg1::Fill>(op)) return 0;
  return whg1::info_of(op).least_inputs == 1 || std::holds_alternative<whg1::CropTo>(op) ? 1 : 2;
}

}  // namespace wai::certifier
