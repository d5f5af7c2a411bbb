#include "report/verdict.hpp"

#include <fmt/format.h>

#include "whg1/refusal.hpp"

namespace wai::report {

std::string describe(const bounds::Misfit& misfit) {
  using Cause = bounds::Misfit::Cause;
  const auto& [key, value, allowed] = misfit.parameter;
  switch (misfit.cause) {
    case Cause::width:
      return fmt::format("{} needs {} bits; {} are allowed", misfit.key, misfit.needed.value,
                         misfit.allowed.value);
    case Cause::parameter:
      return value ? fmt::format("the parameter {} is {}; [{}, {}] is allowed", key, *value,
                                 allowed.lo, allowed.hi)
                   : fmt::format("the parameter {} is out of range", key);
    case Cause::check_policy:
      return "its output has the check policy, which acc32 does not allow";
    case Cause::saturated:
      return "its bounds pass 2^255";
    case Cause::saturate_policy:
      return fmt::format(
          "its saturate policy can put its output outside {} bits (it needs {}). The standard "
          "tests a result only before its policy, so the certificate still says acc32",
          misfit.allowed.value, misfit.needed.value);
  }
  throw Bug("a misfit has no cause");
}

std::string describe(const Failure& failure) {
  if (const whg1::SharedOrigin& origin = failure.source.origin)
    return fmt::format("{}: {}", origin->op->words(), describe(failure.misfit));
  return fmt::format("graph {}, {} {}{}: {}", failure.graph, name_of(failure.where), failure.index,
                     failure.op.empty() ? "" : fmt::format(" ({})", failure.op),
                     describe(failure.misfit));
}

std::optional<std::string> describe_widest_accumulator(const Certificate& certificate) {
  Bits widest;
  std::optional<std::string> words;
  for (const auto& [name, graph] : certificate.roles) {
    for (NodeId id; id < graph->nodes.end_id(); ++id.value) {
      const std::optional<whg1::SumKeys> keys = graph->nodes[id].sum_keys();
      const Bits bits = keys ? graph->nodes[id].intermediates.at(keys->acc).bits() : Bits{};
      const whg1::SharedOrigin origin = graph->source_of(id).origin;
      if (bits <= widest || has_duty(origin.get(), whg1::Origin::Duty::lowering)) continue;
      widest = bits;
      words = fmt::format(
          "{} bits ({} of {})", bits.value, name_of(keys->acc),
          origin ? origin->op->words() : fmt::format("graph {}, node {}", name, id.value));
    }
  }
  return words;
}

Finding judge_profile(const Verdict& verdict, bounds::Profile required) {
  using bounds::Profile;
  if (const auto& failure = verdict.unmet(required)) {
    return {.rule = profile_rule,
            .outcome = Outcome::fails,
            .message = fmt::format("{} is required and not met at {}", name_of(required),
                                   describe(*failure)),
            .graph = failure->graph,
            .node = failure->node(),
            .key = failure->misfit.key,
            .origin = operator_of(failure->source.origin)};
  }
  const Profile strictest = verdict.unmet(Profile::acc32) ? Profile::acc64 : Profile::acc32;
  return {.rule = profile_rule,
          .outcome = Outcome::holds,
          .message = fmt::format("{} is met", name_of(strictest))};
}

}  // namespace wai::report
