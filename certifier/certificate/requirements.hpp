// What the two halves of relations.hpp share.
#pragma once

#include "bounds/rules/rules.hpp"
#include "certifier/certificate/relations.hpp"

namespace wai::certifier::requirements {

using bounds::Arithmetic;
using bounds::Interval;
using bounds::Number;
using whg1::Key;

constexpr std::optional<Key> the_result;

inline Interval all_int64() { return Interval::of(any_int64); }

// The quotient, if the division is exact.
inline std::optional<Number> exact_quotient(const Number& value, const Number& divisor) {
  if (divisor == 0) return std::nullopt;
  bool saturated = false;
  const Number size = Arithmetic::divide(abs(value), abs(divisor));
  if (Arithmetic(saturated).multiply(size, abs(divisor)) != abs(value)) return std::nullopt;
  return (value < 0) == (divisor < 0) ? size : -size;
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
class Requirements {
 public:
  Requirements(const bounds::NodeBounds& node, const FixedParameters& fixed)
      : node_(node), fixed_(fixed), result_(node_.outputs.front().result) {}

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
    if (!require(all_int64().holds(alpha), Key::elu_p, "come from a 64-bit alpha")) return {};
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

}  // namespace wai::certifier::requirements
