#include "certifier/certificate/requirements.hpp"

namespace wai::certifier {
namespace {

using namespace requirements;
using whg1::Rounding;

constexpr std::uint32_t most_shift = 127;
constexpr std::array<Rounding, 3> roundings{Rounding::floor, Rounding::half_up,
                                            Rounding::half_even};

bool is_shift_of(const Interval& shifted, const Interval& source) {
  return std::ranges::any_of(std::views::iota(0U, most_shift + 1), [&](std::uint32_t shift) {
    return shifted_down(source, shift) == shifted;
  });
}

class Within : public Requirements {
 public:
  using Requirements::Requirements;

  void operator()(const whg1::Conv& /*op*/) { convolution(whg1::conv_keys); }
  void operator()(const whg1::ConvTranspose& /*op*/) { convolution(whg1::conv_transpose_keys); }
  void operator()(const whg1::Gram& /*op*/) { sum_of_products(whg1::gram_keys); }
  void operator()(const whg1::Apply& /*op*/) { sum_of_products(whg1::apply_keys); }
  void operator()(const whg1::Rescale& /*op*/) { requantised(fixed_); }

  void operator()(const whg1::Chscale& /*op*/) {
    requantised({.has_one_shift = true, .lacks_post_bias = true});
  }

  void operator()(const whg1::Mul& /*op*/) {
    require(at(Key::rq_t) == at(Key::mul_p), Key::rq_t, "equal mul.p");
    requantised({.lacks_post_bias = true});
  }

  void operator()(const whg1::Igdn& /*op*/) {
    const auto is_square = [&](const Number& n) {
      return n >= 0 && math_.multiply(isqrt(n), isqrt(n)) == n;
    };
    const Interval& square = at(Key::igdn_x2);
    const Interval& norm = at(Key::igdn_norm);
    require(is_square(square.lo) && is_square(square.hi), Key::igdn_x2, "have squares as its ends");
    require(is_multiple(at(Key::igdn_gx2), square, all_int64()), Key::igdn_gx2,
            "be igdn.x2 times a range of gammas");
    require(is_shift_of(at(Key::igdn_term), at(Key::igdn_gx2)), Key::igdn_term,
            "be igdn.gx2 shifted down");
    require(norm.holds(with_zero(at(Key::igdn_term))), Key::igdn_norm, "hold 0 and igdn.term");
    require(Interval{0, isqrt(max(0, norm.hi))}.holds(at(Key::igdn_r)), Key::igdn_r,
            "lie between 0 and the root of igdn.N");
    require(is_shift_of(result_, at(Key::igdn_xr)), the_result, "be igdn.xr shifted down");
  }

  void operator()(const whg1::LayernormC& /*op*/) {
    require_layernorm(nullptr);
    const Interval& ng = at(Key::ln_ng);
    require(ng.lo == -ng.hi && exact_quotient(ng.hi, at(Key::ln_n).hi), Key::ln_ng,
            "be a multiple of ln.n");
    require(width_of(result_) >= width_of(shifted_down(ng, 16)), the_result,
            "be as wide as ln.ng >> 16");
  }

  void operator()(const whg1::L2norm& op) {
    constexpr Int128 two_to_32 = Int128{1} << 32U;
    const Interval zero;
    const Replay replay(op, {&zero, 1});
    for (const Key key : {Key::rsq_num, Key::l2_vk}) {
      require(at(key) == replay.intermediates.at(key), key, "be the rule's constant");
    }
    require(result_ == replay.result, the_result, "be the rule's constant");
    const Interval& total = at(Key::l2_total);
    const Interval& k = at(Key::l2_k);
    if (!require(total.lo == 0 && total.hi >= 1, Key::l2_total, "run from 0 to at least 1")) return;
    // eps is at most l2.T, and k is 2^32 div its root, so dividing twice gives k again.
    require(k.lo == 0 && Interval{1, two_to_32}.holds(k.hi) &&
                two_to_32 / (two_to_32 / k.hi.small()) == k.hi &&
                k.hi >= Arithmetic::divide(two_to_32, isqrt(total.hi)),
            Key::l2_k, "be [0, 2^32 div isqrt(eps)]");
  }

  void operator()(const whg1::Sigmoid& op) { require_all_of(Replay(op, {&at(Key::exp_negx), 1})); }
  void operator()(const whg1::Softmax& /*op*/) { require_softmax(at(Key::exp_negx)); }

  void operator()(const whg1::Elu& /*op*/) {
    const Interval x{-at(Key::exp_negx).hi, -at(Key::exp_negx).lo};
    if (const auto op = elu_of_product()) require_keys_of(Replay(*op, {&x, 1}));
  }

  void operator()(const whg1::Lut16& /*op*/) {
    require(Interval::of_width({16}).holds(result_), the_result, "fit 16 bits");
  }

  void operator()(const OneOf<whg1::Clamp, whg1::Fill> auto& /*op*/) {
    require(all_int64().holds(result_), the_result, "fit 64 bits");
  }

  void operator()(const OneOf<whg1::Relu, whg1::Abs> auto& /*op*/) {
    require(result_.lo >= 0, the_result, "not be negative");
  }

  void operator()(const whg1::ChunkAdd& /*op*/) {
    require(exact_quotient(result_.lo, 2) && exact_quotient(result_.hi, 2), the_result,
            "have even ends");
  }

  void operator()(const bounds::KeepsValues auto& /*op*/) {
    require(
        std::ranges::all_of(node_.outputs, [&](const auto& out) { return out.result == result_; }),
        the_result, "be the same for every output");
  }

  void operator()(const OneOf<whg1::Add, whg1::Concat, whg1::SubposMerge, whg1::Leaky> auto&) {}

 private:
  void convolution(whg1::SumKeys keys) {
    require(at(keys.acc).holds(with_zero(at(keys.term))), keys.acc, "hold 0 and every term");
    require(at(Key::rq_t) == at(keys.acc), Key::rq_t, "equal the accumulator");
    require(at(Key::rq_p).holds(0), Key::rq_p, "hold 0");
    require(at(Key::rq_q).holds(0), Key::rq_q, "hold 0");
    requantised(fixed_);
  }

  void sum_of_products(whg1::SumKeys keys) {
    const Interval term = with_zero(at(keys.term));
    const Number length = exact_quotient(at(keys.acc).magnitude(), term.magnitude()).value_or(1);
    require(length >= 1 && math_.scaled(length, term) == at(keys.acc), keys.acc,
            "be a multiple of the term's hull with 0");
    require(at(Key::rq_t) == at(keys.acc), Key::rq_t, "equal the accumulator");
    requantised({.multiplier = 1, .has_one_shift = true, .lacks_post_bias = true});
  }

  // Rounding is monotonic, so with one shift the hull of the quotients is that of the products.
  bool is_rounded(const FixedParameters& known, std::uint32_t shift, Rounding rounding) const {
    const Interval& p = at(Key::rq_p);
    if (known.rounding.value_or(rounding) != rounding) return false;
    bool saturated = false;  // a shift that is not the node's may well saturate
    const bounds::IntervalArithmetic math(saturated);
    const bool adds_half = rounding != Rounding::floor && shift >= 1;
    const Interval product{p.lo,
                           adds_half ? math.subtract(p.hi, Number::power_of_two(shift - 1)) : p.hi};
    return (!known.multiplier || product == math.scaled(*known.multiplier, at(Key::rq_t))) &&
           at(Key::rq_q) == Interval{math.round(product.lo, shift, rounding),
                                     math.round(product.hi, shift, rounding)};
  }

  void requantised(const FixedParameters& known) {
    const Interval& q = at(Key::rq_q);
    const Interval& y = at(Key::rq_y);
    if (known.multiplier && known.rounding == Rounding::floor) {
      require(at(Key::rq_p) == math_.scaled(*known.multiplier, at(Key::rq_t)), Key::rq_p,
              "be rq.t times the lowering's multiplier");
    }
    require(with_zero(at(Key::rq_p)).holds(q), Key::rq_q, "be no further from 0 than rq.p");
    if (known.has_one_shift) {
      const auto has_rounding = [&](std::uint32_t shift) {
        return std::ranges::any_of(roundings,
                                   [&](Rounding r) { return is_rounded(known, shift, r); });
      };
      require(std::ranges::any_of(std::views::iota(0U, most_shift + 1), has_rounding), Key::rq_q,
              "follow from rq.t and rq.p by one shift");
    }
    require(known.lacks_post_bias ? y == q : math_.sum(q, all_int64()).holds(y), Key::rq_y,
            known.lacks_post_bias ? "equal rq.q, as there is no post bias" : "be rq.q plus a bias");
    require(result_ == y, the_result, "equal rq.y");
  }
};

}  // namespace

std::optional<BrokenRelation> broken_within(const bounds::NodeBounds& node,
                                            const FixedParameters& fixed) {
  Within relations(node, fixed);
  std::visit(relations, node.op.blank());
  return relations.broken();
}

}  // namespace wai::certifier
