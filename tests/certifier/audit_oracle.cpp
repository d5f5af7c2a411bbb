#include "tests/certifier/audit_oracle.hpp"

#include <doctest/doctest.h>

#include "tests/support/small_network.hpp"
#include "tests/support/target_rounding.hpp"
#include "whg1/refusal.hpp"

namespace wai::test {
namespace {

using namespace whg1;
using audit::Limit;
using Values = std::set<std::int64_t>;
// One output element's weights, each with its activation. The padding is 0.
using Products = std::vector<std::pair<std::int64_t, std::int64_t>>;

struct Channel {
  Values t;
  std::set<Products> sums;
};

struct Facts {
  std::vector<Channel> channels;
  Values activations;
  Values results;
  Values others;  // what "tensor" also bounds
  bool refuses = false;
};

Products products_at(const Convolution auto& op, const Tensor& x, std::uint32_t out,
                     std::int64_t row, std::int64_t column) {
  constexpr bool transposed = std::same_as<decltype(op), const ConvTranspose&>;
  const std::size_t taps = std::size_t{op.rows.kernel} * op.columns.kernel;
  const std::size_t depth = op.weights.size() / taps / op.out_channels;
  const std::size_t first = out / (op.out_channels / (x.channels / depth)) * depth;
  Products products;
  for (std::size_t c = 0; c < depth; ++c) {
    for (std::size_t tap = 0; tap < taps; ++tap) {
      const auto read = [](const Axis& axis, std::int64_t position,
                           std::int64_t i) -> std::int64_t {
        if (!transposed) return position * axis.stride + i - axis.pad;
        return (position + axis.pad - i) % axis.stride == 0
                   ? (position + axis.pad - i) / axis.stride
                   : -1;
      };
      const std::int64_t y = read(op.rows, row, tap / op.columns.kernel);
      const std::int64_t u = read(op.columns, column, tap % op.columns.kernel);
      const bool inside = y >= 0 && y < x.size.height && u >= 0 && u < x.size.width;
      products.emplace_back(
          op.weights[(transposed ? c * op.out_channels + out : out * depth + c) * taps + tap],
          inside ? x.data[((first + c) * x.size.height + y) * x.size.width + u] : 0);
    }
  }
  return products;
}

class Collector final : public Observer {
 public:
  Collector(const Graph& graph, Table<NodeId, Facts>& facts) : graph_(graph), facts_(facts) {}

  void begin_node(NodeId id, std::span<const Tensor* const> inputs) override {
    id_ = id;
    x_ = inputs.front();
    facts_[id].activations.insert(x_->data.begin(), x_->data.end());
  }
  void intermediate(Key key, std::uint32_t channel, Int128 value) override {
    if (key == Key::rq_t) facts_[id_].channels[channel].t.insert(static_cast<std::int64_t>(value));
    if (key == Key::leaky_p) facts_[id_].others.insert(static_cast<std::int64_t>(value));
  }
  void stored(TensorId /*tensor*/, const Tensor& values) override {
    facts_[id_].others.insert(values.data.begin(), values.data.end());
  }
  void result(TensorId /*tensor*/, const Tensor& out) override {
    facts_[id_].results.insert(out.data.begin(), out.data.end());
    const auto collect = [&]<class Op>(const Op& op) {
      if constexpr (Convolution<Op>) {
        for (std::size_t i = 0; i < out.data.size(); ++i) {
          const auto channel = static_cast<std::uint32_t>(i / out.plane());
          facts_[id_].channels[channel].sums.insert(
              products_at(op, *x_, channel, i % out.plane() / out.size.width, i % out.size.width));
        }
      }
    };
    std::visit(collect, graph_.nodes[id_].op);
  }

 private:
  const Graph& graph_;
  Table<NodeId, Facts>& facts_;
  NodeId id_;
  const Tensor* x_ = nullptr;
};

// A refused decode shows only that its check can refuse.
Table<NodeId, Facts> facts_of(const Graph& graph) {
  struct Last final : Observer {
    void begin_node(NodeId id, std::span<const Tensor* const> /*inputs*/) override { node = id; }
    NodeId node;
  };
  Table<NodeId, Facts> facts;
  for (const Node& node : graph.nodes)
    facts.add({std::vector<Channel>(graph.channels_out(node)), {}, {}, {}});
  const auto run = [&](const Request& request) {
    Last last;
    try {
      Decoder(graph, default_cost_limit).decode(request, last);
    } catch (const Refusal& refusal) {
      if (refusal.code == Code::field_range) facts[last.node].refuses = true;
      return;
    }
    Collector collector(graph, facts);
    Decoder(graph, default_cost_limit).decode(request, collector);
  };
  const Size most = graph.inputs.front().max_size;
  for (Size size{1, 1}; size.height <= most.height; ++size.height) {
    for (size.width = 1; size.width <= most.width; ++size.width)
      for_each_input(graph, size, 1U << 20U, run);
  }
  return facts;
}

bool fits(const std::optional<Limit>& limit, Int128 lo, Int128 hi) {
  if (!limit) return true;
  if (limit->is_window())
    return std::max<Int128>(hi, 0) - std::min<Int128>(lo, 0) < Int128{1} << limit->bits().value;
  return limit->range().lo.small() <= lo && hi <= limit->range().hi.small();
}
bool fits(const std::optional<Limit>& limit, Int128 value) { return fits(limit, value, value); }
bool fits(const std::optional<Limit>& limit, const Values& values) {
  return values.empty() || fits(limit, *values.begin(), *values.rbegin());
}

class NodeOracle {
 public:
  NodeOracle(const LoadedGraph& loaded, const Node& node, const Facts& facts,
             const audit::Target& target)
      : node_(node),
        output_(loaded.graph.tensors[node.outputs.front()]),
        most_(loaded.plan[node.outputs.front()]),
        facts_(facts),
        target_(target) {}

  bool holds(bool any_offset) const {
    if (!target_.software_operators && (facts_.refuses || !fits(target_.tensor, facts_.others)))
      return false;
    return std::visit(
        [&]<class Op>(const Op& op) {
          if constexpr (Convolution<Op>) {
            return within_limits(op) &&
                   std::ranges::any_of(target_.modes, [&](const audit::Mode& mode) {
                     return convolves(op, mode, any_offset);
                   });
          } else if constexpr (std::same_as<Op, Rescale>) {
            return target_.software_operators || rescales(op);
          } else {
            return fits(target_.tensor, facts_.results);
          }
        },
        node_.op);
  }

 private:
  Int128 after_policy(Int128 result) const {
    return output_.policy == Policy::saturate
               ? std::clamp<Int128>(result, output_.range.lo, output_.range.hi)
               : result;
  }
  static Int128 model_result(const Requant::Channel& rq, std::int64_t t) {
    return round_by_name(Int128{t} * rq.multiplier, rq.shift, name_of(rq.rounding)) + rq.post_bias;
  }

  // The rewritten channel is run on every real value, and must give the model's outputs.
  bool unit_serves(const Requant::Channel& rq, const Values& values, std::int64_t lowered,
                   const audit::RequantUnit& unit) const {
    for (std::int64_t shift = unit.shift->lo; shift <= unit.shift->hi; ++shift) {
      const Int128 scaled = rq.multiplier * (Int128{1} << shift);
      const Int128 multiplier = scaled / (Int128{1} << rq.shift);
      if (scaled % (Int128{1} << rq.shift) != 0 || !fits(unit.multiplier, multiplier)) continue;
      for (const audit::Rounding rounding : unit.roundings) {
        const auto serves = [&](std::int64_t original) {
          const Int128 t = original - lowered;
          const Int128 q = round_by_name(t * multiplier, shift, name_of(rounding));
          const Int128 twice_limit = Int128{1} << (shift + 1 + unit.input_pow2.value_or(60));
          return fits(unit.input, t) && fits(unit.output, q) && -twice_limit <= 2 * t &&
                 2 * t < twice_limit && fits(target_.tensor, q + rq.post_bias) &&
                 after_policy(q + rq.post_bias) == after_policy(model_result(rq, original));
        };
        if (std::ranges::all_of(values, serves)) return true;
      }
    }
    return false;
  }

  bool requantises(const Requant::Channel& rq, const Values& values, const audit::Mode& mode,
                   const std::function<bool(std::int64_t)>& bias_fits) const {
    std::set<Int128> outputs;
    bool results_fit = true;
    for (const std::int64_t t : values) {
      outputs.insert(after_policy(model_result(rq, t)));
      results_fit = results_fit && fits(target_.tensor, model_result(rq, t));
    }
    if (mode.software_requant) return results_fit && bias_fits(0);
    std::vector<std::int64_t> lowerings{0};
    const std::int64_t half = (std::int64_t{1} << rq.shift) / 2;
    if (rq.rounding == Rounding::floor && half != 0 && rq.multiplier != 0 &&
        half % rq.multiplier == 0)
      lowerings.push_back(half / rq.multiplier);
    return fits(target_.tensor, rq.post_bias) &&
           std::ranges::any_of(lowerings, [&](std::int64_t lowered) {
             return bias_fits(lowered) && ((outputs.size() <= 1 && results_fit) ||
                                           std::ranges::any_of(mode.requant, [&](const auto& unit) {
                                             return unit_serves(rq, values, lowered, unit);
                                           }));
           });
  }

  bool rescales(const Rescale& op) const {
    for (std::uint32_t c = 0; c < facts_.channels.size(); ++c) {
      const Requant::Channel rq = op.requant.channel(c);
      const auto serves = [&](const audit::Mode& mode) {
        return requantises(rq, facts_.channels[c].t, mode, [&](std::int64_t lowered) {
          return mode.software_requant || fits(mode.bias, rq.pre_bias - lowered);
        });
      };
      if (std::ranges::none_of(target_.modes, serves)) return false;
    }
    return true;
  }

  template <class Op>
  bool within_limits(const Op& op) const {
    const audit::KernelLimits& most = target_.limits;
    if (std::max(op.rows.kernel, op.columns.kernel) > most.kernel.value_or(99)) return false;
    if (std::same_as<Op, ConvTranspose>)
      return std::max(op.rows.stride, op.columns.stride) <= most.transposed_stride.value_or(99);
    return (most_.height == 1 || op.rows.stride <= most.stride.value_or(99)) &&
           (most_.width == 1 || op.columns.stride <= most.stride.value_or(99));
  }

  static bool sum_fits(const Products& products, std::int64_t offset, std::int64_t bias,
                       const audit::Mode& mode) {
    std::vector<std::int64_t> terms;
    for (const auto& [weight, x] : products) terms.push_back(weight * (x + offset));
    std::ranges::sort(terms);
    std::int64_t lo = std::min<std::int64_t>(bias, 0);
    std::int64_t hi = std::max<std::int64_t>(bias, 0);
    std::int64_t few_lo = 0;
    std::int64_t few_hi = 0;
    for (std::size_t i = 0; i < terms.size(); ++i) {
      (terms[i] < 0 ? lo : hi) += terms[i];
      if (!mode.partial || i >= mode.partial->terms) continue;
      few_lo += std::min<std::int64_t>(terms[i], 0);
      few_hi += std::max<std::int64_t>(terms[terms.size() - 1 - i], 0);
    }
    return (mode.wraps ? fits(mode.accumulator, lo + hi) : fits(mode.accumulator, lo, hi)) &&
           (!mode.partial || fits(mode.partial->range, few_lo, few_hi));
  }

  template <class Op>
  bool channel_fits(const Op& op, std::uint32_t c, const audit::Mode& mode,
                    std::int64_t offset) const {
    const Channel& channel = facts_.channels[c];
    const Requant::Channel rq = op.requant.channel(c);
    const std::size_t taps = std::size_t{op.rows.kernel} * op.columns.kernel;
    std::int64_t sum = 0;
    std::int64_t magnitudes = 0;
    for (std::size_t i = 0; i < op.weights.size(); ++i) {
      if ((std::same_as<Op, Conv> ? i / (op.weights.size() / op.out_channels)
                                  : i / taps % op.out_channels) != c)
        continue;
      sum += op.weights[i];
      magnitudes += std::abs(op.weights[i]);
    }
    for (const Products& products : channel.sums) {
      std::int64_t t = rq.pre_bias - offset * sum;
      for (const auto& [weight, x] : products) t += weight * (x + offset);
      if (!channel.t.contains(t)) FAIL("the offset changed a sum");
    }
    return magnitudes <= mode.weight_abs_sum.value_or(magnitudes) &&
           requantises(rq, channel.t, mode, [&](std::int64_t lowered) {
             const std::int64_t bias = rq.pre_bias - offset * sum - lowered;
             return (mode.software_requant || fits(mode.bias, bias)) &&
                    std::ranges::all_of(channel.sums, [&](const Products& products) {
                      return sum_fits(products, offset,
                                      mode.software_requant || mode.bias_after ? 0 : bias, mode);
                    });
           });
  }

  template <class Op>
  bool convolves(const Op& op, const audit::Mode& mode, bool any_offset) const {
    Values weights;
    for (std::size_t i = 0; i < op.weights.size(); ++i) weights.insert(op.weights[i]);
    if (!fits(mode.weight, weights)) return false;
    Values activations = facts_.activations;
    if (std::same_as<Op, Conv> && op.rows.pad + op.columns.pad > 0) activations.insert(0);
    for (std::int64_t tried = 0; tried <= (std::same_as<Op, Conv> ? 4000 : 0); ++tried) {
      const std::int64_t offset = tried % 2 == 0 ? tried / 2 : -(tried + 1) / 2;
      if (!activations.empty() &&
          !fits(mode.activation, *activations.begin() + offset, *activations.rbegin() + offset))
        continue;
      bool all = true;
      for (std::uint32_t c = 0; c < op.out_channels && all; ++c)
        all = channel_fits(op, c, mode, offset);
      if (all || !any_offset) return all;
    }
    return false;
  }

  const Node& node_;
  const TensorDecl& output_;
  Size most_;
  const Facts& facts_;
  const audit::Target& target_;
};

}  // namespace

Table<NodeId, Truth> truth_of(const LoadedGraph& loaded, const audit::Target& target) {
  const Table<NodeId, Facts> facts = facts_of(loaded.graph);
  Table<NodeId, Truth> truths;
  for (NodeId id; id < facts.end_id(); ++id.value) {
    const NodeOracle oracle(loaded, loaded.graph.nodes[id], facts[id], target);
    truths.add({oracle.holds(false), oracle.holds(true)});
  }
  return truths;
}

}  // namespace wai::test
