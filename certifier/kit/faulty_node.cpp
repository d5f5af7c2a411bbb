#include "certifier/kit/faulty_node.hpp"

#include "bounds/search/field.hpp"
#include "bounds/search/terms.hpp"
#include "certifier/run/npy.hpp"
#include "whg1/eval/families.hpp"

namespace wai::kit {
namespace {

using whg1::Rounding;

// In about nanoseconds.
constexpr double work_per_look = 3;
constexpr double work_per_term = 8;
constexpr double work_per_edit = 150;

Int128 magnitude(Int128 value) { return value < 0 ? -value : value; }

Int128 wrapped(Int128 value, Int128 lo, Int128 hi) {
  const Int128 count = hi - lo + 1;
  return lo + ((value - lo) % count + count) % count;
}

bool is_to_nearest(Rounding rounding) {
  return rounding != Rounding::floor && rounding != Rounding::to_zero;
}

// Two ways to round to the nearest integer agree far from a tie, so most elements need no more.
class TieFilter {
 public:
  explicit TieFilter(const audit::TwoRoundings& two)
      : shift_(two.scale.shift),
        multiplier_(two.scale.multiplier.small()),
        error_(magnitude(multiplier_ - two.target_scale().multiplier.small() *
                                           (Int128{1} << (shift_ - two.target_scale().shift)))),
        is_of_use_(is_to_nearest(two.model) && is_to_nearest(two.target) && shift_ > 0 &&
                   shift_ < 96 && magnitude(multiplier_) < Int128{1} << 48U),
        in_float32_(two.target == Rounding::float32) {
    if (two.model == Rounding::twice) slack_ += Int128{1} << whg1::first_of_two_shifts;
    if (two.target == Rounding::twice && is_of_use_ &&
        two.target_scale().shift > whg1::first_of_two_shifts)
      slack_ += Int128{1} << (whg1::first_of_two_shifts + shift_ - two.target_scale().shift);
  }

  bool may_differ(std::int64_t t) const {
    if (!is_of_use_) return true;
    const Int128 product = t * multiplier_;
    const Int128 slack =
        slack_ + magnitude(t) * error_ + (in_float32_ ? magnitude(product) >> 21U : 0);
    const Int128 raised = product + (Int128{1} << (shift_ - 1));
    return (raised - slack) >> shift_ != (raised + slack) >> shift_;
  }

 private:
  std::uint32_t shift_;
  Int128 multiplier_;
  Int128 error_;  // of the board's multiplier
  bool is_of_use_;
  bool in_float32_;
  Int128 slack_ = 1;
};

class Editor {
 public:
  explicit Editor(const FaultyNode& at)
      : at_(at),
        kernel_(bounds::Kernel::of(at.graph, at.node)),
        output_(at.graph.tensors[at.node.outputs.front()]),
        plane_(std::size_t{at.size.height} * at.size.width) {}

  std::vector<Edit> edits;

  void operator()(const OneOf<fault::Rounding, fault::Multiplier> auto& kind) {
    const audit::Math math;
    for (std::uint32_t channel = 0; channel < output_.channels; ++channel) {
      const whg1::Requant::Channel own = requant_at(at_.node, channel, at_.scalars);
      const audit::TwoRoundings two = two_roundings(kind, own);
      const TieFilter filter(two);
      for (std::size_t i = channel * plane_; i < (channel + 1) * plane_; ++i) {
        const std::int64_t t = at_.record.elements[i].t;
        if (!filter.may_differ(t)) continue;
        const audit::Number result = two.target_results(t, math).lo;
        if (!result.is_small()) whg1::throw_overflow("a faulty result leaves 128 bits");
        at_.work += work_per_edit;
        if (result != result_of(t, own))
          edits.push_back({0, i, stored_as(output_, whg1::Exact(result.small()).element())});
      }
    }
  }

  void operator()(const fault::Accumulator& kind) {
    const Int128 most = (Int128{1} << (kind.bits.value - 1)) - 1;
    add_again(most, kind.adding, [&](Int128 sum) {
      return kind.overflow == audit::Overflow::wrap ? wrapped(sum, -most - 1, most)
                                                    : std::clamp(sum, -most - 1, most);
    });
  }

  void operator()(const fault::Float32& kind) {
    add_again(exact_in_float32, kind.adding, as_float32);
  }

  void operator()(const fault::Partial& kind) {
    const std::int64_t offset = offset_at(at_.graph, at_.node, kind);
    const std::size_t depth = kernel_.value().depth;
    for (std::size_t i = 0; i < at_.record.elements.size(); ++i) {
      if (offset == 0 && at_.record.elements[i].widest_term <= pair_range.hi / 2) continue;
      const std::span<const Int128> terms = terms_of(i, offset);
      const std::size_t taps = terms.size() / depth;
      Int128 t = at_.record.elements[i].t;
      for (std::size_t first = 0; first < terms.size(); first += 2 * taps) {
        for (std::size_t k = first; k < first + taps; ++k) {
          const Int128 pair = terms[k] + (k + taps < terms.size() ? terms[k + taps] : 0);
          t += std::clamp<Int128>(pair, pair_range.lo, pair_range.hi) - pair;
        }
      }
      set_sum(i, t);
    }
  }

  void operator()(const fault::Policy& kind) {
    const auto wrap = [&](std::int64_t value, const std::optional<Range>& range) {
      if (!range || range->holds(value)) return value;
      if (kind.only_above && value < range->lo) return range->lo;
      if (!kind.wraps_whole_bytes)
        return static_cast<std::int64_t>(wrapped(value, range->lo, range->hi));
      const Int128 zero = at_.node.origin ? at_.node.origin->zero_point : 0;
      const Range type =
          certifier::narrowest_type(range_of(Interval{range->lo + zero, range->hi + zero})).range();
      return static_cast<std::int64_t>(wrapped(value, type.lo - zero, type.hi - zero));
    };
    for (std::size_t k = 0; k < at_.node.outputs.size(); ++k) {
      const Saturations ranges(at_.graph, at_.node, at_.node.outputs[k], kind);
      if (!ranges.clamp && !ranges.policy) continue;
      const Range safe = ranges.clamp.value_or(any_int64);
      const std::vector<std::int64_t>& values =
          (ranges.clamp ? at_.input : at_.record.results.at(k)).data;
      at_.work += work_per_look * static_cast<double>(values.size());
      for (std::size_t i = 0; i < values.size(); ++i) {
        if (!safe.holds(values[i]) || !ranges.policy.value_or(any_int64).holds(values[i]))
          edits.push_back({k, i, wrap(wrap(values[i], ranges.clamp), ranges.policy)});
      }
    }
  }

 private:
  whg1::Requant::Channel channel_of(std::size_t index) const {
    return requant_at(at_.node, static_cast<std::uint32_t>(index / plane_), at_.scalars);
  }

  // By input channel and then by tap, with the offset alone for the padding.
  std::span<const Int128> terms_of(std::size_t index, Int128 offset = 0) {
    const auto place = static_cast<std::int64_t>(index % plane_);
    const bounds::Element out{static_cast<std::uint32_t>(index / plane_), place / at_.size.width,
                              place % at_.size.width};
    terms_.clear();
    for_each_term(kernel_.value(), bounds::whole(at_.input.size), out,
                  [&](Int128 weight, const bounds::Element& in, bool is_inside) {
                    const std::int64_t x = is_inside ? element_at(at_.input, in.channel,
                                                                  static_cast<std::size_t>(in.y),
                                                                  static_cast<std::size_t>(in.x))
                                                     : 0;
                    terms_.push_back(weight * (x + offset));
                  });
    at_.work += work_per_term * static_cast<double>(terms_.size());
    return terms_;
  }

  void set_sum(std::size_t index, Int128 t) {
    if (t != at_.record.elements[index].t)
      edits.push_back({0, index, stored_as(output_, result_of(t, channel_of(index)))});
  }

  // `hold` is the register, which keeps every value up to `exact` in magnitude as it is.
  void add_again(Int128 exact, const Adding& adding, const auto& hold) {
    for (std::size_t i = 0; i < at_.record.elements.size(); ++i) {
      if (at_.record.elements[i].widest_sum <= exact) continue;
      const std::int64_t bias = channel_of(i).pre_bias;
      Int128 sum = adding.bias == Adding::Bias::first ? bias : 0;
      if (adding.order == Adding::Order::finished || !kernel_) {
        sum = hold(sum + at_.record.elements[i].t - bias);
      } else {
        const std::span<const Int128> terms = terms_of(i);
        const std::size_t step =
            adding.order == Adding::Order::weights ? 1 : terms.size() / kernel_->depth;
        sum = hold(sum);
        for (std::size_t first = 0; first < step; ++first) {
          for (std::size_t k = first; k < terms.size(); k += step) sum = hold(sum + terms[k]);
        }
      }
      if (adding.bias != Adding::Bias::first) sum += bias;
      set_sum(i, adding.bias == Adding::Bias::last ? hold(sum) : sum);
    }
  }

  const FaultyNode& at_;
  std::optional<bounds::Kernel> kernel_;
  const whg1::TensorDecl& output_;
  std::size_t plane_;
  std::vector<Int128> terms_;
};

}  // namespace

std::vector<Edit> FaultyNode::edits(const fault::Kind& kind) const {
  Editor editor(*this);
  std::visit(editor, kind);
  work += work_per_look * static_cast<double>(record.elements.size() + 4 * editor.edits.size());
  return std::move(editor.edits);
}

std::int64_t result_of(Int128 t, const whg1::Requant::Channel& channel) {
  whg1::NoObserver nobody;
  return requantised(t, channel, {nobody, 0}).element();
}

Int128 as_float32(Int128 value) {
  return magnitude(value) <= exact_in_float32 ? value
                                              : nearest_float32(value, audit::Math()).small();
}

}  // namespace wai::kit
