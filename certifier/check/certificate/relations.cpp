#include "certifier/check/certificate/relations.hpp"

#include "bounds/rules/rules.hpp"

namespace wai::certifier {
namespace {

using bounds::Arithmetic;
using bounds::Interval;
using bounds::Number;
using whg1::Key;
using whg1::Rounding;

constexpr std::uint32_t most_shift = 127;
constexpr std::uint32_t most_leaky_shift = 63;
constexpr std::array<Rounding, 3> roundings{Rounding::floor, Rounding::half_up,
                                            Rounding::half_even};
constexpr std::optional<Key> the_result;

const Interval& any_int64() {
  static const Interval all = Interval::of(json::any_int64);
  return all;
}

// The quotient, if the division is exact.
std::optional<Number> exact_quotient(const Number& value, const Number& divisor) {
  if (divisor == 0) return std::nullopt;
  bool saturated = false;
  const Number size = Arithmetic::divide(abs(value), abs(divisor));
  if (Arithmetic(saturated).multiply(size, abs(divisor)) != abs(value)) return std::nullopt;
  return (value < 0) == (divisor < 0) ? size : -size;
}

bool is_shift_of(const Interval& shifted, const Interval& source) {
  return std::ranges::any_of(std::views::iota(0U, most_shift + 1), [&](std::uint32_t shift) {
    return shifted_down(source, shift) == shifted;
  });
}

// A node's bounds by the pass's own rule, from parameters that were read back out of a certificate.
struct Replay {
  Replay(const whg1::Operator& op, std::span<const Interval> inputs, std::uint32_t channels = 1,
         std::uint32_t width = 1) {
    whg1::LoadedGraph loaded;
    const whg1::Node node{op, {loaded.graph.tensors.add({.channels = channels})}, {}};
    loaded.plan.add({1, width});
    bounds::NodePass pass(loaded, node, inputs, {0, 1}, intermediates);
    result = bounds::apply_rule(op, pass);
  }

  bounds::Intermediates intermediates;
  Interval result;
};

// Keeps the first requirement that is not met.
class Relations {
 public:
  Relations(const StatedNode& node, const FixedParameters& fixed)
      : node_(node.bounds), fixed_(fixed), result_(node_.outputs.front().result) {}

  // Near 2^255 this arithmetic is not exact, and then it proves nothing.
  std::optional<BrokenRelation> broken() const { return saturated_ ? std::nullopt : broken_; }

 protected:
  const Interval& at(Key key) const { return node_.intermediates.at(key); }
  Number width_of(const Interval& x) const { return math_.subtract(x.hi, x.lo); }

  bool require(bool holds, std::optional<Key> key, std::string_view requirement) {
    if (!holds && !broken_) broken_ = {key, requirement};
    return holds;
  }

  std::optional<Key> first_difference(const Replay& replay, std::optional<Key> ignored) const {
    for (const auto& [key, interval] : replay.intermediates) {
      if (key != ignored && node_.intermediates.find(key) && at(key) != interval) return key;
    }
    return std::nullopt;
  }

  void require_keys_of(const Replay& replay, std::optional<Key> ignored = {}) {
    const std::optional<Key> key = first_difference(replay, ignored);
    require(!key, key, "be what the operator's rule gives");
  }

  void require_all_of(const Replay& replay) {
    require_keys_of(replay);
    require(replay.result == result_, the_result, "be what the operator's rule gives");
  }

  // Whether `product` is w ⊗ x for a range w within `allowed`. Each of its ends comes from an end
  // of w and an end of x, which leaves a few candidates for w.
  bool is_multiple(const Interval& product, const Interval& x, const Interval& allowed) const {
    std::vector<Number> factors{0};
    for (const Number& end : {product.lo, product.hi}) {
      for (const Number& divisor : {x.lo, x.hi}) {
        const auto factor = exact_quotient(end, divisor);
        if (factor && allowed.holds(*factor)) factors.push_back(*factor);
      }
    }
    for (const Number& a : factors) {
      for (const Number& b : factors) {
        if (a <= b && math_.product({a, b}, x) == product) return true;
      }
    }
    return false;
  }

  // The two channel counts that layernorm_c's intervals allow, which differ only for a constant x.
  std::array<Number, 2> layernorm_channels() const {
    const Number& d = at(Key::ln_d).hi;
    const Number even = width_of(at(Key::ln_m));
    if (d == 0) return {even, math_.add(even, 1)};
    const Number channels = Arithmetic::divide(at(Key::ln_total).hi, math_.multiply(d, d));
    return {channels, channels};
  }

  // With `x` or, if that is null, with the input that ln.m and ln.d imply.
  void require_layernorm(const Interval* x) {
    static constexpr std::array<std::uint8_t, 1> zero{};
    const whg1::IntArray zeros(zero, whg1::Width::i8);
    const Number& epsilon = at(Key::ln_v).lo;
    if (!require(Interval{1, std::numeric_limits<std::uint64_t>::max()}.holds(epsilon), Key::ln_v,
                 "start at an eps of 1 to 2^64 - 1")) {
      return;
    }
    std::optional<Key> wrong = Key::ln_total;
    for (const Number& channels : layernorm_channels()) {
      if (!wrong || !Interval{1, std::numeric_limits<std::uint32_t>::max()}.holds(channels))
        continue;
      const Number lo =
          Arithmetic::divide(math_.add(at(Key::ln_m).lo, channels.small() / 2), channels);
      const Interval input = x ? *x : Interval{lo, math_.add(lo, abs(at(Key::ln_d).hi))};
      const whg1::LayernormC op{static_cast<std::uint64_t>(epsilon.small()), zeros, zeros};
      wrong = first_difference(
          Replay(op, {&input, 1}, static_cast<std::uint32_t>(channels.small())), Key::ln_ng);
    }
    require(!wrong, wrong, "be what the operator's rule gives");
  }

  void require_softmax(const Interval& x) {
    constexpr Int128 greatest_exp = 65553;
    const Number width = Arithmetic::divide(at(Key::sm_sum).hi, greatest_exp);
    if (require(Interval{1, whg1::size_cap}.holds(width), Key::sm_sum,
                "be that of a legal width")) {
      require_all_of(
          Replay(whg1::Softmax{}, {&x, 1}, 1, static_cast<std::uint32_t>(width.small())));
    }
  }

  // elu.p is alpha * [-2^16, 17].
  std::optional<whg1::Elu> elu_of_product() {
    const Interval& p = at(Key::elu_p);
    const Number alpha = Arithmetic::shift_down(p.magnitude() == p.hi ? -p.hi : -p.lo, 16);
    if (!require(any_int64().holds(alpha), Key::elu_p, "come from a 64-bit alpha")) return {};
    return whg1::Elu{static_cast<std::int64_t>(alpha.small())};
  }

  const bounds::NodeBounds& node_;
  const FixedParameters& fixed_;
  const Interval& result_;
  bool saturated_ = false;
  bounds::IntervalArithmetic math_{saturated_};

 private:
  std::optional<BrokenRelation> broken_;
};

class Within : public Relations {
 public:
  using Relations::Relations;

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
    require(is_multiple(at(Key::igdn_gx2), square, any_int64()), Key::igdn_gx2,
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
    require(any_int64().holds(result_), the_result, "fit 64 bits");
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
    require(known.lacks_post_bias ? y == q : math_.sum(q, any_int64()).holds(y), Key::rq_y,
            known.lacks_post_bias ? "equal rq.q, as there is no post bias" : "be rq.q plus a bias");
    require(result_ == y, the_result, "equal rq.y");
  }
};

class ByInputs : public Relations {
 public:
  ByInputs(const StatedNode& node, const FixedParameters& fixed, std::span<const Interval> inputs)
      : Relations(node, fixed), inputs_(inputs) {}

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
    if (!require(slope && any_int64().holds(*slope), Key::leaky_p, "be a multiple of the input"))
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

std::optional<BrokenRelation> broken_within(const StatedNode& node, const FixedParameters& fixed) {
  Within relations(node, fixed);
  std::visit(relations, node.op);
  return relations.broken();
}

std::optional<BrokenRelation> broken_by_inputs(const StatedNode& node, const FixedParameters& fixed,
                                               std::span<const Interval> inputs) {
  ByInputs relations(node, fixed, inputs);
  std::visit(relations, node.op);
  return relations.broken();
}

std::size_t deciding_inputs(const whg1::Operator& op) {
  if (std::holds_alternative<whg1::Fill>(op)) return 0;
  return whg1::info_of(op).least_inputs == 1 || std::holds_alternative<whg1::CropTo>(op) ? 1 : 2;
}

}  // namespace wai::certifier
