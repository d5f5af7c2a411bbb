#include "report/verdict.hpp"

#include <fmt/core.h>

namespace wai::report {
namespace {

std::string describe(const bounds::Misfit& misfit) {
  if (misfit.width) {
    return fmt::format("{} needs {} bits; {} are allowed", misfit.key, misfit.width->needed.value,
                       misfit.width->allowed.value);
  }
  if (const auto& parameter = misfit.parameter) {
    // A certificate alone names the key and not the value.
    if (parameter->allowed.holds(parameter->value)) {
      return fmt::format("the parameter {} is out of range", misfit.key);
    }
    return fmt::format("the parameter {} is {}; [{}, {}] is allowed", misfit.key, parameter->value,
                       parameter->allowed.lo, parameter->allowed.hi);
  }
  return misfit.key == "check" ? "its output has the check policy, which acc32 does not allow"
                               : "its bounds pass 2^255";
}

}  // namespace

std::string describe(const Failure& failure) {
  return fmt::format("graph {}, {} {}{}: {}", failure.graph, failure.where, failure.index,
                     failure.op.empty() ? "" : fmt::format(" ({})", failure.op),
                     describe(failure.misfit));
}

template <class Part>
void Verdict::judge(const Part& part, std::string_view graph, std::string_view where,
                    std::uint32_t index, std::string_view op) {
  for (const bounds::Profile profile : bounds::profiles) {
    if (!meets(profile)) continue;
    if (const auto misfit = bounds::misfit(part, profile)) {
      failures_.at(static_cast<std::size_t>(profile)) = {std::string(graph), where, index, op,
                                                         *misfit};
    }
  }
}

void Verdict::add_input(std::string_view graph, std::uint32_t index, Range range) {
  judge(range, graph, "input", index);
}

void Verdict::add_scalar(std::string_view graph, ScalarId id, Range range) {
  judge(range, graph, "scalar", id.value);
}

void Verdict::add_node(std::string_view graph, NodeId id, const whg1::Operator& op,
                       const bounds::NodeBounds& node) {
  const whg1::OperatorInfo& info = whg1::info_of(op);
  judge(node, graph, "node", id.value, info.name);
  divides_ = divides_ || info.divides;
  takes_root_ = takes_root_ || info.takes_root;
  ++nodes_;

  if (const auto keys = whg1::sum_keys_of(op)) {
    const Bits bits = node.intermediates.at(keys->acc).bits();
    if (!widest_accumulator_ || bits > widest_accumulator_->bits) {
      widest_accumulator_ = {std::string(graph), id, name_of(keys->acc), bits};
    }
  }
  for (const bounds::OutputBounds& output : node.outputs) {
    if (!past_32_bits_ && output.policy == whg1::Policy::saturate &&
        output.interval.bits() > Bits{32}) {
      past_32_bits_ = {std::string(graph), id, "output", output.interval.bits()};
    }
  }
}

}  // namespace wai::report
