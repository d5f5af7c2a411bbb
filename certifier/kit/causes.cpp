#include "certifier/kit/causes.hpp"

#include <fmt/format.h>

namespace wai::kit {
namespace {

using report::Finding;
using Order = Adding::Order;
using Bias = Adding::Bias;

// The usual forms of each fault are tried first, and the others only if none of those is a cause.
enum class Forms : std::uint8_t { usual, other };

// Enough to be worth a decode, and few enough that the time limit loses little.
constexpr std::size_t faults_at_once = 256;
constexpr std::uint32_t least_usual_accumulator = 12;
constexpr std::uint32_t least_usual_multiplier = 7;

std::vector<fault::Kind> kinds_up_to(Bits sum, Bits multiplier, Forms forms) {
  std::vector<fault::Kind> kinds;
  const auto add = [&](bool is_usual, const fault::Kind& kind) {
    if (is_usual == (forms == Forms::usual)) kinds.push_back(kind);
  };
  for (const whg1::Rounding rounding : board_roundings) add(true, fault::Rounding{rounding});
  for (const bool is_unsigned : {false, true}) add(true, fault::Partial{is_unsigned});
  for (const bool in_clamps : {true, false}) {
    for (const bool whole_bytes : {false, true}) {
      for (const bool only_above : {false, true})
        add(true, fault::Policy{whole_bytes, in_clamps, only_above});
    }
  }
  for (const Order order : {Order::finished, Order::weights, Order::channels_last}) {
    for (const Bias bias : {Bias::first, Bias::last, Bias::outside}) {
      if (order == Order::finished && bias == Bias::last) continue;
      add(true, fault::Float32{{order, bias}});
      for (Bits bits = sum; --bits.value >= 2;) {
        const bool is_usual = bits.value >= least_usual_accumulator && bias == Bias::first &&
                              order != Order::channels_last;
        if (order == Order::finished)
          add(is_usual, fault::Accumulator{bits, audit::Overflow::wrap, {order, bias}});
        add(is_usual, fault::Accumulator{bits, audit::Overflow::saturate, {order, bias}});
      }
    }
  }
  for (Bits bits = multiplier; --bits.value >= 1;) {
    for (const whg1::Rounding cut : {whg1::Rounding::half_up, whg1::Rounding::floor}) {
      add(bits.value >= least_usual_multiplier, fault::Multiplier{bits, cut});
      add(false, fault::Multiplier{bits, cut, false});
    }
  }
  return kinds;
}

std::vector<Fault> faults_in(NodeId id, Forms forms, const Results& results,
                             const whg1::Graph& graph) {
  const Bits multiplier = std::max(multiplier_bits(graph.nodes[id]), Bits{1});
  std::vector<Fault> faults;
  for (const fault::Kind& kind : kinds_up_to(results.sum_bits[id], multiplier, forms)) {
    if (const Fault fault{kind, id}; fault.is_at(graph, id)) faults.push_back(fault);
  }
  return faults;
}

// Hardware may do the sums, and software the rest.
std::vector<Fault> faults_in_every_node(Forms forms, const Results& results,
                                        const whg1::Graph& graph) {
  Bits multiplier{1};
  for (const whg1::Node& node : graph.nodes)
    multiplier = std::max(multiplier, multiplier_bits(node));
  std::vector<Fault> faults;
  for (const fault::Kind& kind :
       kinds_up_to(std::ranges::max(results.sum_bits), multiplier, forms)) {
    std::set<bool> at_sums;
    for (NodeId id; id < graph.nodes.end_id(); ++id.value) {
      if (Fault{kind}.is_at(graph, id)) at_sums.insert(sum_keys_of(graph.nodes[id].op).has_value());
    }
    if (!at_sums.empty()) faults.push_back({kind});
    if (at_sums.size() > 1) faults.push_back({kind, {}, true});
  }
  return faults;
}

bool reproduces(const FaultyDecode& faulty, const Result& result) {
  if (!result.tensor) return result.given.could_hold(faulty.outputs[result.output].data);
  const auto changed = faulty.changed.find(*result.tensor);
  return result.given.could_hold(changed != faulty.changed.end() ? changed->second.data
                                                                 : result.right.data);
}

bool reproduces(const Effect& effect, const TestedSequence& sequence) {
  return std::ranges::equal(
      effect.decodes, sequence.vectors, [](const FaultyDecode& faulty, const TestedVector& vector) {
        return std::ranges::all_of(vector.results,
                                   [&](const Result& one) { return reproduces(faulty, one); });
      });
}

// Those with the most wrong values first, since they rule out the most faults.
std::vector<const TestedSequence*> by_wrong_values(const Results& results) {
  std::multimap<std::uint64_t, const TestedSequence*, std::greater<>> ranked;
  for (const TestedSequence& sequence : results.sequences) {
    report::Samples figures;
    for (const TestedVector& vector : sequence.vectors) {
      for (const Result& result : vector.results)
        certifier::compare_values(result.right.data, result.given.data, figures);
    }
    if (figures.values != 0) ranked.emplace(figures.differing, &sequence);
  }
  std::vector<const TestedSequence*> sequences;
  for (const auto& [count, sequence] : ranked) sequences.push_back(sequence);
  return sequences;
}

// A fault that the clock keeps from any vector is dropped.
std::vector<Fault> those_that_reproduce(std::vector<Fault> faults, const Results& results,
                                        const Simulator& simulator, const bounds::Effort& effort) {
  for (const TestedSequence* sequence : by_wrong_values(results)) {
    if (faults.empty() || effort.expired()) return {};
    effort.progress(
        fmt::format("trying {} faults on {}", faults.size(), sequence->vectors.front().name));
    const Recording right = simulator.record(sequence->decodes);
    std::vector<std::optional<Fault>> passed(faults.size());
    effort.for_each(faults.size(), [&](std::size_t i) {
      if (!effort.expired() && reproduces(simulator.effect_of(faults[i], right), *sequence))
        passed[i] = faults[i];
    });
    faults.clear();
    for (const std::optional<Fault>& fault : passed) {
      if (fault) faults.push_back(*fault);
    }
  }
  return faults;
}

// Then "in every node" has said it already.
bool is_in_only_place(const Fault& fault, const whg1::Graph& graph) {
  for (NodeId id; id < graph.nodes.end_id(); ++id.value) {
    if (id != fault.node && Fault{fault.kind}.is_at(graph, id)) return false;
  }
  return true;
}

Finding finding_of(const Fault& fault, const Simulator& simulator) {
  Finding finding{.rule = rules::cause,
                  .outcome = report::Outcome::fails,
                  .graph = simulator.role().name,
                  .node = fault.node,
                  .key = std::string(fault.key()),
                  .actual = fault.actual()};
  for (NodeId id; fault.only_in_sums && id < simulator.graph().nodes.end_id(); ++id.value) {
    if (fault.is_at(simulator.graph(), id)) finding.nodes.push_back(id);
  }
  std::string place = fault.only_in_sums ? "in every node that sums" : "in every node";
  if (fault.node) {
    const whg1::Node& node = simulator.graph().nodes[*fault.node];
    place = "at " + whg1::node_words(*fault.node, name_of(node.op), node.origin);
    finding.origin = operator_of(node.origin);
  }
  finding.message = fmt::format("{}, {}", place, fault.words());
  finding.is_detail = is_in_only_place(fault, simulator.graph());
  return finding;
}

}  // namespace

Causes causes_of(const Results& results, const Simulator& simulator, std::span<const NodeId> nodes,
                 const bounds::Effort& effort) {
  const whg1::Graph& graph = simulator.graph();
  Causes causes;
  std::set<std::tuple<std::optional<NodeId>, std::string_view, std::optional<std::string>>> named;
  const auto try_faults = [&](std::vector<Fault> faults) {
    for (const Fault& fault : those_that_reproduce(std::move(faults), results, simulator, effort)) {
      if (named.emplace(fault.node, fault.key(), fault.actual()).second)
        causes.findings.push_back(finding_of(fault, simulator));
    }
  };
  for (const Forms forms : {Forms::usual, Forms::other}) {
    if (!causes.findings.empty()) break;
    try_faults(faults_in_every_node(forms, results, graph));
    std::vector<Fault> faults;
    for (std::size_t i = 0; i < nodes.size() && !effort.expired(); ++i) {
      append(faults, faults_in(nodes[i], forms, results, graph));
      if (faults.size() >= faults_at_once || i + 1 == nodes.size())
        try_faults(std::exchange(faults, {}));
    }
  }
  causes.is_complete = !effort.expired();
  return causes;
}

std::optional<std::string> fault_behind(NodeId node, const TestedSequence& sequence,
                                        std::size_t decode, const Results& results,
                                        const Simulator& simulator, const bounds::Effort& effort) {
  const whg1::Graph& graph = simulator.graph();
  const Recording right = simulator.record(sequence.decodes);
  for (const Fault& fault : faults_in(node, Forms::usual, results, graph)) {
    if (effort.expired()) break;
    const Effect effect = simulator.effect_of(fault, right);
    const auto is_given = [&](const Result& result) {
      return std::ranges::count(graph.nodes[node].outputs, result.tensor_in(simulator)) == 0 ||
             reproduces(effect.decodes[decode], result);
    };
    if (!effect.decodes.empty() && std::ranges::all_of(sequence.vectors[decode].results, is_given))
      return fault.words();
  }
  return std::nullopt;
}

}  // namespace wai::kit
