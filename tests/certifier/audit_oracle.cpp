#include "tests/certifier/audit_oracle.hpp"

#include <doctest/doctest.h>

#include <numeric>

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
  Values stored;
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
    if (key == Key::leaky_p || key == Key::mul_p)
      facts_[id_].others.insert(static_cast<std::int64_t>(value));
  }
  void stored(TensorId /*tensor*/, const Tensor& values) override {
    facts_[id_].others.insert(values.data.begin(), values.data.end());
    if (x_ != nullptr) facts_[id_].stored.insert(values.data.begin(), values.data.end());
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
    facts.add({std::vector<Channel>(graph.channels_out(node)), {}, {}, {}, {}});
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

bool fits(const std::optional<Limit>& limit, const bounds::Interval& x) {
  return fits(limit, x.lo.small(), x.hi.small());
}

// Each real rq.t of the model, with what the target's accumulator makes of it.
using Passed = std::set<std::pair<std::int64_t, std::int64_t>>;

class NodeOracle {
 public:
  NodeOracle(const LoadedGraph& loaded, const report::CertifiedGraph& certified, NodeId id,
             const Table<NodeId, Facts>& facts, const audit::Target& target, bool rewrites,
             Question question)
      : loaded_(loaded),
        certified_(certified),
        id_(id),
        node_(loaded.graph.nodes[id]),
        output_(loaded.graph.tensors[node_.outputs.front()]),
        all_facts_(facts),
        facts_(facts[id]),
        target_(target),
        rewrites_(rewrites),
        question_(question) {}

  bool holds() const {
    if (!target_.software_operators && (facts_.refuses || !fits(target_.tensor, facts_.others)))
      return false;
    return std::visit(
        [&]<class Op>(const Op& op) {
          if constexpr (Convolution<Op>) {
            return within_limits(op, target_.limits) &&
                   some_mode(modes_of(op),
                             [&](const audit::Mode& mode) { return convolves(op, mode); });
          } else if constexpr (OneOf<Op, Rescale, Mul>) {
            return target_.software_operators || rescales(op.requant);
          } else {
            return fits(target_.tensor, facts_.results);
          }
        },
        node_.op);
  }

 private:
  using Modes = std::vector<audit::Mode>;

  // With no mode a node is undetermined.
  bool some_mode(const Modes& modes, const std::function<bool(const audit::Mode&)>& serves) const {
    return modes.empty() ? question_ == Question::refutation : std::ranges::any_of(modes, serves);
  }

  Modes modes_for(std::string_view kind) const {
    Modes modes = target_.modes;
    std::erase_if(modes, [&](const audit::Mode& mode) {
      return !mode.kinds.empty() &&
             std::ranges::none_of(mode.kinds, [&](auto one) { return name_of(one) == kind; });
    });
    return modes;
  }

  std::string_view kind_of(const ConvTranspose& /*op*/) const { return "transposed"; }
  std::string_view kind_of(const Conv& op) const {
    const std::uint32_t in = loaded_.graph.channels_in(node_);
    if (op.groups > 1)
      return op.groups == in && op.groups == op.out_channels ? "depthwise" : "grouped";
    const Size size = loaded_.plan[node_.inputs.front()];
    return op.rows.kernel * op.columns.kernel * size.height * size.width == 1 &&
                   op.rows.pad + op.columns.pad == 0
               ? "matrix"
               : "dense";
  }

  // The node whose output the kernel writes.
  NodeId writer() const {
    std::vector<NodeId> readers;
    for (NodeId id; id < loaded_.graph.nodes.end_id(); ++id.value) {
      if (std::ranges::count(loaded_.graph.nodes[id].inputs, node_.outputs.front()) != 0)
        readers.push_back(id);
    }
    if (readers.size() != 1 ||
        std::ranges::count(loaded_.graph.outputs, node_.outputs.front()) != 0)
      return id_;
    const std::string_view reader = name_of(loaded_.graph.nodes[readers.front()].op);
    return reader == "relu" || reader == "clamp" ? readers.front() : id_;
  }

  bounds::Interval certified_input() const {
    for (const bounds::NodeBounds& node : certified_.nodes) {
      for (const bounds::OutputBounds& output : node.outputs) {
        if (output.tensor == node_.inputs.front()) return output.interval;
      }
    }
    return bounds::Interval::of(certified_.inputs.front().range);
  }

  Modes modes_of(const Convolution auto& op) const {
    Modes all = modes_for(kind_of(op));
    Modes typed = all;
    std::erase_if(typed, [&](const audit::Mode& mode) {
      return !fits(mode.activation, certified_input()) ||
             !fits(mode.stored, certified_.nodes[writer()].outputs.front().interval);
    });
    if (!target_.by_type || typed.empty()) return all;
    const auto span = [](const audit::Mode& mode) {
      return mode.activation->range().hi.small() - mode.activation->range().lo.small();
    };
    const Int128 least = span(std::ranges::min(typed, {}, span));
    std::erase_if(typed, [&](const audit::Mode& mode) { return span(mode) != least; });
    return typed;
  }

  Int128 after_policy(Int128 result) const {
    return output_.policy == Policy::saturate
               ? std::clamp<Int128>(result, output_.range.lo, output_.range.hi)
               : result;
  }
  static Int128 model_result(const Requant::Channel& rq, std::int64_t t) {
    return round_by_name(Int128{t} * rq.multiplier, rq.shift, name_of(rq.rounding)) + rq.post_bias;
  }

  // Each multiplier and shift that the unit ends up with, for some pair that it may be given.
  std::set<std::pair<Int128, std::int64_t>> scales_of(const Requant::Channel& rq,
                                                      const audit::RequantUnit& unit) const {
    std::set<std::pair<Int128, std::int64_t>> scales;
    for (std::int64_t shift = 0; shift <= 80; ++shift) {
      const Int128 scaled = rq.multiplier * (Int128{1} << shift);
      if (scaled % (Int128{1} << rq.shift) != 0 || (!rewrites_ && shift != rq.shift)) continue;
      const Int128 multiplier = scaled / (Int128{1} << rq.shift);
      std::int64_t k = 0;
      while (unit.multiplier_rounded && k < 120 && !fits(unit.multiplier, multiplier >> k)) ++k;
      if (!fits(unit.multiplier, multiplier >> k) || !unit.shift->holds(shift - k)) continue;
      scales.emplace(
          std::min(round_by_name(multiplier, k, "half_up"), unit.multiplier->range().hi.small()),
          shift - k);
    }
    return scales;
  }

  // The rewritten channel is run on every real value, and must give the model's outputs.
  bool unit_serves(const Requant::Channel& rq, const Passed& values, std::int64_t lowered,
                   const audit::RequantUnit& unit) const {
    for (const auto& scale : scales_of(rq, unit)) {
      for (const audit::Rounding rounding : unit.roundings) {
        const auto serves = [&](const auto& value) {
          return value_serves(rq, value.first, value.second - lowered, scale.first, scale.second,
                              name_of(rounding), unit);
        };
        // Rewrite 3 is for a unit that does not floor.
        if ((lowered == 0 || rounding != Rounding::floor) && std::ranges::all_of(values, serves))
          return true;
      }
    }
    return false;
  }

  bool value_serves(const Requant::Channel& rq, std::int64_t original, Int128 t, Int128 multiplier,
                    std::int64_t shift, std::string_view rounding,
                    const audit::RequantUnit& unit) const {
    const Int128 twice_limit = Int128{1} << (shift + 1 + unit.input_pow2.value_or(60));
    const Int128 constant =
        rounding == "floor" || rounding == "to_zero" ? 0 : (Int128{1} << shift) / 2;
    const auto is_right = [&](Int128 q) {
      return fits(unit.output, q) && fits(target_.tensor, q + rq.post_bias) &&
             after_policy(q + rq.post_bias) == after_policy(model_result(rq, original));
    };
    const std::vector<Int128> quotients = quotients_by_name(t, multiplier, shift, rounding);
    return fits(unit.input, t) && -twice_limit <= 2 * t && 2 * t < twice_limit &&
           fits(unit.product, t * multiplier, t * multiplier + constant) &&
           (question_ == Question::proof ? std::ranges::all_of(quotients, is_right)
                                         : std::ranges::any_of(quotients, is_right));
  }

  // `add_up` gives nothing if the bias, once it is lowered so much, or a sum breaks a limit.
  bool requantises(const Requant::Channel& rq, const audit::Mode& mode,
                   const std::function<std::optional<Passed>(std::int64_t)>& add_up) const {
    const auto serves = [&](std::int64_t lowered) {
      const std::optional<Passed> values = add_up(lowered);
      if (!values) return false;
      std::set<Int128> outputs;
      bool results_fit = true;
      for (const auto& [t, passed] : *values) {
        outputs.insert(after_policy(model_result(rq, t)));
        results_fit = results_fit && fits(target_.tensor, model_result(rq, passed));
        if (after_policy(model_result(rq, passed)) != after_policy(model_result(rq, t)))
          return false;
      }
      if (mode.software_requant) return results_fit;
      return (rewrites_ && outputs.size() <= 1 && results_fit) ||
             std::ranges::any_of(mode.requant, [&](const auto& unit) {
               return unit_serves(rq, *values, lowered, unit);
             });
    };
    if (mode.software_requant) return serves(0);
    const std::int64_t half = (std::int64_t{1} << rq.shift) / 2;
    const bool can_lower = rewrites_ && rq.rounding == Rounding::floor && half != 0 &&
                           rq.multiplier != 0 && half % rq.multiplier == 0 &&
                           std::ranges::any_of(mode.requant, [](const auto& unit) {
                             return unit.roundings != std::vector{Rounding::floor};
                           });
    return fits(target_.tensor, rq.post_bias) &&
           (serves(0) || (can_lower && serves(half / rq.multiplier)));
  }

  bool rescales(const Requant& requant) const {
    for (std::uint32_t c = 0; c < facts_.channels.size(); ++c) {
      const Requant::Channel rq = requant.channel(c);
      Passed values;
      for (const std::int64_t t : facts_.channels[c].t) values.emplace(t, t);
      const auto serves = [&](const audit::Mode& mode) {
        return requantises(rq, mode, [&](std::int64_t lowered) {
          return mode.software_requant || fits(mode.bias, rq.pre_bias - lowered)
                     ? std::optional(values)
                     : std::nullopt;
        });
      };
      if (!some_mode(modes_for("other"), serves)) return false;
    }
    return true;
  }

  template <class Op>
  bool within_limits(const Op& op, const audit::ShapeLimits& limits) const {
    const auto within = [&](std::string_view member, std::initializer_list<std::int64_t> values) {
      return std::ranges::all_of(limits.most, [&](const auto& most) {
        return name_of(most.first) != member || std::max(values) <= most.second;
      });
    };
    const Size in = loaded_.plan[node_.inputs.front()];
    const Size out = loaded_.plan[node_.outputs.front()];
    const auto is_allowed = [&](Size stride) {
      return (stride.height == op.rows.stride || in.height * op.rows.kernel == 1) &&
             (stride.width == op.columns.stride || in.width * op.columns.kernel == 1);
    };
    const bool strides_fit =
        std::same_as<Op, Conv>
            ? within("stride", {rewrites_ && out.height == 1 ? 1 : op.rows.stride,
                                rewrites_ && out.width == 1 ? 1 : op.columns.stride})
            : within("transposed_stride", {op.rows.stride, op.columns.stride}) &&
                  (limits.transposed_strides.empty() ||
                   std::ranges::any_of(limits.transposed_strides, is_allowed));
    return strides_fit && within("kernel", {op.rows.kernel, op.columns.kernel}) &&
           within("kernel_height", {op.rows.kernel}) &&
           within("kernel_area", {op.rows.kernel * op.columns.kernel}) &&
           within("channels", {loaded_.graph.channels_in(node_), op.out_channels}) &&
           within("terms", {static_cast<std::int64_t>(op.weights.size() / op.out_channels)});
  }

  static bool few_terms_fit(const std::vector<std::int64_t>& sorted, const audit::Mode& mode) {
    std::int64_t lo = 0;
    std::int64_t hi = 0;
    for (std::size_t i = 0; mode.partial && i < std::min(sorted.size(), mode.partial->terms); ++i) {
      lo += std::min<std::int64_t>(sorted[i], 0);
      hi += std::max<std::int64_t>(sorted[sorted.size() - 1 - i], 0);
    }
    return !mode.partial || fits(mode.partial->range, lo, hi);
  }

  // What the accumulator ends with when the terms come in rising order, in falling order, and in
  // one that overflows least. Nothing if it breaks a limit.
  static std::optional<Values> accumulate(std::vector<std::int64_t> terms, std::int64_t bias,
                                          const audit::Mode& mode) {
    std::ranges::sort(terms);
    if (!few_terms_fit(terms, mode)) return std::nullopt;
    terms.insert(std::ranges::lower_bound(terms, bias), bias);
    const auto held = [&](std::int64_t sum) {
      const bounds::Interval& range = mode.accumulator->range();
      return mode.overflow == audit::Overflow::saturate
                 ? static_cast<std::int64_t>(
                       std::clamp<Int128>(sum, range.lo.small(), range.hi.small()))
                 : sum;
    };
    const std::int64_t exact = std::accumulate(terms.begin(), terms.end(), std::int64_t{0});
    Values ends{held(exact)};
    for (int order = 0; order < 2; ++order, std::ranges::reverse(terms)) {
      std::int64_t sum = 0;
      for (const std::int64_t term : terms) {
        sum = held(sum + term);
        if (!mode.overflow && !fits(mode.accumulator, sum)) return std::nullopt;
      }
      ends.insert(sum);
    }
    if (mode.overflow == audit::Overflow::wrap && !fits(mode.accumulator, exact))
      return std::nullopt;
    return ends;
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
    const auto add_up = [&](std::int64_t lowered) -> std::optional<Passed> {
      const std::int64_t bias = rq.pre_bias - offset * sum - lowered;
      if (!mode.software_requant && !fits(mode.bias, bias)) return std::nullopt;
      const std::int64_t inside = mode.software_requant || mode.bias_after ? 0 : bias;
      Passed values;
      for (const Products& products : channel.sums) {
        std::vector<std::int64_t> terms;
        for (const auto& [weight, x] : products) terms.push_back(weight * (x + offset));
        const std::int64_t t = std::accumulate(terms.begin(), terms.end(), bias + lowered);
        if (!channel.t.contains(t)) FAIL("the offset changed a sum");
        const std::optional<Values> ends = accumulate(terms, inside, mode);
        if (!ends) return std::nullopt;
        for (const std::int64_t end : *ends) values.emplace(t, end + bias - inside + lowered);
      }
      return values;
    };
    return magnitudes <= mode.weight_abs_sum.value_or(magnitudes) && requantises(rq, mode, add_up);
  }

  template <class Op>
  bool convolves(const Op& op, const audit::Mode& mode) const {
    Values weights;
    for (std::size_t i = 0; i < op.weights.size(); ++i) weights.insert(op.weights[i]);
    const bool is_stored = fits(mode.stored, all_facts_[writer()].stored) ||
                           (question_ == Question::proof && fits(mode.stored, facts_.stored));
    if (!fits(mode.weight, weights) || !within_limits(op, mode.limits) || !is_stored) return false;
    Values activations = facts_.activations;
    if (std::same_as<Op, Conv> && op.rows.pad + op.columns.pad > 0) activations.insert(0);
    for (std::int64_t tried = 0; tried <= (std::same_as<Op, Conv> && rewrites_ ? 4000 : 0);
         ++tried) {
      const std::int64_t offset = tried % 2 == 0 ? tried / 2 : -(tried + 1) / 2;
      if (!activations.empty() &&
          !fits(mode.activation, *activations.begin() + offset, *activations.rbegin() + offset))
        continue;
      bool all = true;
      for (std::uint32_t c = 0; c < op.out_channels && all; ++c)
        all = channel_fits(op, c, mode, offset);
      if (all || question_ == Question::refutation) return all;
    }
    return false;
  }

  const LoadedGraph& loaded_;
  const report::CertifiedGraph& certified_;
  NodeId id_;
  const Node& node_;
  const TensorDecl& output_;
  const Table<NodeId, Facts>& all_facts_;
  const Facts& facts_;
  const audit::Target& target_;
  bool rewrites_;
  Question question_;
};

}  // namespace

Simulation simulate(const LoadedGraph& loaded, const report::CertifiedGraph& certified,
                    const audit::Target& target) {
  return [&, facts = facts_of(loaded.graph)](NodeId id, Question question, bool with_rewrites) {
    return NodeOracle(loaded, certified, id, facts, target, with_rewrites, question).holds();
  };
}

}  // namespace wai::test
