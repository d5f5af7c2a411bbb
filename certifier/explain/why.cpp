#include <fmt/format.h>

#include "bounds/rules/rules.hpp"
#include "bounds/search/field.hpp"
#include "certifier/explain/arithmetic.hpp"
#include "certifier/explain/explain.hpp"
#include "report/printable.hpp"

namespace wai::explain {
namespace {

using bounds::Interval;
using report::Column;
using report::with_bits;
using whg1::Key;

constexpr std::size_t most_chain_links = 64;

// The accumulator, unless something else comes nearer to its limit.
std::optional<Key> leading_key(const whg1::Node& node, const bounds::NodeBounds& certified) {
  const std::optional<whg1::SumKeys> sums = whg1::sum_keys_of(node.op);
  const auto lead =
      std::ranges::max_element(certified.intermediates, {}, [&](const bounds::Intermediate& one) {
        const std::int64_t excess =
            std::int64_t{one.interval.bits().value} -
            allowed_bits(bounds::Profile::acc32, info_of(one.key).width_class).value;
        const bool is_sum = sums && one.key == sums->acc;
        return std::tuple(excess > 0, is_sum, excess);
      });
  return lead == certified.intermediates.end() ? std::nullopt : std::optional(lead->key);
}

class WidestChannel final : public bounds::Recorder {
 public:
  explicit WidestChannel(std::optional<Key> key) : key_(key) {}

  void record(Key key, bounds::ChannelRun run, const Interval& interval) override {
    const std::pair size(interval.bits(), interval.magnitude());
    if (key != key_ || (channels && size <= size_)) return;
    channels = run;
    size_ = size;
  }

  std::optional<bounds::ChannelRun> channels;

 private:
  std::optional<Key> key_;
  std::pair<Bits, bounds::Number> size_;
};

std::string words_for(const whg1::Graph& graph, NodeId id) {
  return node_words(id, name_of(graph.nodes[id].op), graph.nodes[id].origin);
}

// How an imported node's values relate to the model's.
std::string in_own_terms(const whg1::Node& node, const bounds::OutputBounds& output) {
  const whg1::Origin& origin = *node.origin;
  if (origin.duty == whg1::Origin::Duty::lowering)
    return "This node only serves the lowering: no runtime need compute it in this way, and no "
           "audit judges it.";
  bool saturated = false;
  const std::string stored =
      output.policy != whg1::Policy::saturate
          ? ""
          : fmt::format(" With its zero point, {}, added, the stored integers lie in {}.",
                        origin.zero_point,
                        to_text(bounds::IntervalArithmetic(saturated).offset(output.interval,
                                                                             origin.zero_point)));
  return fmt::format("The operator's output has the shape {}.{}",
                     whg1::shape_text(origin.op->shape), stored);
}

std::string origin_of(const whg1::Graph& graph, const bounds::Makers& makers, TensorId tensor) {
  const std::optional<NodeId> maker = makers[tensor];
  return maker ? words_for(graph, *maker) : "the graph's input";
}

report::Section rule_section(const whg1::LoadedGraph& loaded, const bounds::GraphBounds& certified,
                             const bounds::Makers& makers, NodeId id) {
  const whg1::Graph& graph = loaded.graph;
  const whg1::Node& node = graph.nodes[id];
  const auto tensors = tensor_intervals(graph, certified);
  report::Section section{fmt::format("Why {} has this width", words_for(graph, id))};
  // A foreign file numbers its tensors otherwise.
  const std::string_view tensor_word = node.origin ? "the graph's tensor" : "tensor";
  std::vector<Interval> inputs;
  for (const TensorId input : node.inputs) {
    const std::string name =
        inputs.size() < 2 ? std::string(1, "xy"[inputs.size()]) : std::to_string(inputs.size());
    inputs.push_back(tensors[input]);
    section.lines.push_back(fmt::format("Input {} is {} {}, from {}: {}.", name, tensor_word,
                                        input.value, origin_of(graph, makers, input),
                                        with_bits(inputs.back())));
  }
  const std::optional<Key> key = leading_key(node, certified[id]);
  const bounds::ChannelRun all{0, graph.channels_out(node)};
  WidestChannel widest(key);
  bounds::NodePass all_channels(loaded, node, inputs, all, widest);
  bounds::apply_rule(node.op, all_channels);
  const bounds::ChannelRun run = widest.channels.value_or(all);
  if (key) {
    section.lines.push_back(
        run.count == 1
            ? fmt::format("Channel {} of {} sets the bound on {}.", run.first, all.count,
                          name_of(*key))
            : fmt::format("All {} channels have the same bound on {}; this is channel 0.",
                          all.count, name_of(*key)));
  }
  Worked worked{loaded, node, inputs, run.first};
  bounds::NodePass one_channel(loaded, node, inputs, {run.first, 1}, worked.intermediates);
  worked.result = bounds::apply_rule(node.op, one_channel);
  std::ranges::move(arithmetic_of(worked), std::back_inserter(section.lines));

  for (const bounds::OutputBounds& output : certified[id].outputs) {
    section.lines.push_back(fmt::format("Over all channels the result is {}; {} {} ({}) holds {}.",
                                        with_bits(output.result), tensor_word, output.tensor.value,
                                        name_of(output.policy), with_bits(output.interval)));
  }
  if (node.origin) section.lines.push_back(in_own_terms(node, certified[id].outputs.front()));
  if (certified[id].saturated)
    section.lines.emplace_back(
        "A step passes ±2^255 and was cut off there, so these are no true bounds.");
  for (const auto& [name, value, allowed] : certified[id].broken_parameters) {
    section.lines.push_back(fmt::format("acc32 also needs {} within {}, and it reaches {}.", name,
                                        to_text(Interval::of(allowed)), value.value()));
  }
  return section;
}

std::string bits_text(const bounds::Interval& interval) {
  return std::to_string(interval.bits().value);
}

// Back through each node's widest input.
report::Section chain_section(const whg1::Graph& graph, const bounds::GraphBounds& certified,
                              const bounds::Makers& makers, NodeId last) {
  const auto number = [](const char* title) { return Column{title, Column::Kind::number}; };
  report::Section section{.title = "How the width grew, in bits",
                          .columns = {number("node"),
                                      {"operator"},
                                      number("input"),
                                      number("sum"),
                                      number("result"),
                                      number("output"),
                                      number("growth"),
                                      {"policy"}}};
  const auto tensors = tensor_intervals(graph, certified);
  std::optional<NodeId> id = last;
  std::vector<whg1::SharedOrigin> origins;
  while (id && section.rows.size() < most_chain_links) {
    const whg1::Node& node = graph.nodes[*id];
    const bounds::NodeBounds& own = certified[*id];
    const std::span<const TensorId> read = bounds::value_inputs(node);
    const TensorId input =
        read.empty() ? node.inputs.front() : std::ranges::max(read, {}, [&](TensorId tensor) {
          return tensors[tensor].magnitude();
        });
    const std::optional<whg1::SumKeys> sums = whg1::sum_keys_of(node.op);
    const bounds::OutputBounds& output = own.outputs.front();
    section.rows.push_back({std::to_string(id->value), std::string(name_of(node.op)),
                            bits_text(tensors[input]),
                            sums ? bits_text(own.intermediates.at(sums->acc)) : "-",
                            bits_text(output.result), bits_text(output.interval),
                            fmt::format("{:+}", std::int64_t{output.interval.bits().value} -
                                                    tensors[input].bits().value),
                            std::string(name_of(output.policy))});
    origins.insert(origins.begin(), node.origin);
    id = read.empty() ? std::nullopt : makers[input];
  }
  if (id)
    section.lines = {fmt::format("The last {} links; the chain goes on back through node {}.",
                                 most_chain_links, id->value)};
  std::ranges::reverse(section.rows);
  add_origins(section, origins);
  return section;
}

}  // namespace

std::vector<report::Section> why(const whg1::LoadedGraph& loaded,
                                 const bounds::GraphBounds& certified, NodeId id) {
  const bounds::Makers makers = bounds::makers_of(loaded.graph);
  return {rule_section(loaded, certified, makers, id),
          chain_section(loaded.graph, certified, makers, id)};
}

}  // namespace wai::explain
