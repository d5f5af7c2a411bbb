#include "certifier/kit/goals.hpp"

namespace wai::kit {
namespace {

constexpr std::size_t most_risks = 256;
constexpr std::uint32_t usual_multiplier_width = 15;
constexpr std::array<std::uint32_t, 3> multiplier_widths{7, usual_multiplier_width, 24};

}  // namespace

bool Goal::is_unusual() const {
  const auto* cut = std::get_if<fault::Multiplier>(&fault.kind);
  return cut != nullptr && cut->bits.value > usual_multiplier_width;
}

Goals::Goals(const whg1::Graph& graph, const audit::GraphFacts& facts, const bounds::Effort& effort)
    : graph_(graph), facts_(facts), effort_(effort) {
  for (NodeId id; id < graph.nodes.end_id(); ++id.value) {
    if (Fault{fault::Accumulator{}}.is_at(graph, id)) widest[id];
  }
}

bool Goals::is_constant(NodeId id, std::uint32_t channel) const {
  const Interval& values = facts_.proved.tensors[graph_.nodes[id].outputs.front()].at(channel);
  return values.lo == values.hi;
}

std::vector<Risk> Goals::worth_aiming_at(std::vector<Risk> risks, NodeId id) const {
  std::erase_if(risks, [&](const Risk& risk) { return is_constant(id, risk.channel); });
  return risks;
}

Goal* Goals::add_goal(const fault::Kind& kind, NodeId id) {
  const Fault fault{kind, id};
  if (!fault.is_at(graph_, id)) return nullptr;
  return &all.emplace_back(Goal{fault, risks_of(fault, facts_, most_risks, effort_)});
}

// Another rounding of an imported operator's inner step hardly ever changes its result.
void Goals::add_fixed_faults() {
  for (NodeId id; id < graph_.nodes.end_id(); ++id.value) {
    if (has_duty(graph_.nodes[id].origin.get(), whg1::Origin::Duty::inner_step)) continue;
    for (const whg1::Rounding rounding : board_roundings) add_goal(fault::Rounding{rounding}, id);
    const whg1::Requant* block = requant_of(graph_.nodes[id].op);
    for (const std::uint32_t bits : multiplier_widths) {
      for (const whg1::Rounding cut : {whg1::Rounding::half_up, whg1::Rounding::floor}) {
        add_goal(fault::Multiplier{{bits}, cut}, id);
        // Only a second rounding depends on the shift itself.
        if (block != nullptr && block->rounding == whg1::Rounding::twice &&
            bits == usual_multiplier_width)
          add_goal(fault::Multiplier{{bits}, cut, false}, id);
      }
    }
    for (const fault::Kind& kind : {fault::Kind(fault::Partial()),
                                    {fault::Partial{true}},
                                    {fault::Float32()},
                                    {fault::Policy()}})
      add_goal(kind, id);
  }
}

// One bit too short for the widest sum so far. Where that is harmless, shorter ones until one is
// not.
void Goals::add_accumulator_faults() {
  for (const auto& [id, sum] : widest) {
    const Bits reached = sum.bits();
    const Bits known = std::max(std::exchange(bits_with_faults_[id], reached), Bits{2});
    for (fault::Accumulator kind :
         {fault::Accumulator{reached, audit::Overflow::wrap},
          {reached, audit::Overflow::saturate},
          {reached, audit::Overflow::saturate, {Adding::Order::weights}}}) {
      while (kind.bits > known) {
        --kind.bits.value;
        Goal& goal = *add_goal(kind, id);
        goal.nearest = sum.sequence;
        if (!goal.is_harmless()) break;
        all.pop_back();  // it would read as a claim about every order of adding
      }
    }
  }
}

}  // namespace wai::kit
