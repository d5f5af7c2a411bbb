#include "report/verdict.hpp"

#include <fmt/format.h>

#include "report/printable.hpp"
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
  return in_graph(failure.graph,
                  fmt::format("{} {}{}: {}", name_of(failure.where), failure.index,
                              failure.op.empty() ? "" : fmt::format(" ({})", failure.op),
                              describe(failure.misfit)));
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
          origin ? origin->op->words() : in_graph(name, fmt::format("node {}", id.value)));
    }
  }
  return words;
}

std::string advice_to_fit(std::string_view model, std::string_view goal) {
  return fmt::format("to mend it without retraining: wai-certify fit {} -o fitted {}", model, goal);
}

std::string advice_to_fit(std::string_view model, const Verdict& verdict, bounds::Profile profile) {
  const std::optional<Failure>& failure = verdict.unmet(profile);
  if (!failure || failure->source.origin || failure->where == Failure::Part::scalar ||
      failure->misfit.cause == bounds::Misfit::Cause::parameter)
    return "";
  return advice_to_fit(model, fmt::format("--require {}", name_of(profile)));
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
  const auto& past_32_bits = verdict.unmet(Profile::acc32);
  return {.rule = profile_rule,
          .outcome = Outcome::holds,
          .message = past_32_bits ? "acc64 is met; acc32 is not met at " + describe(*past_32_bits)
                                  : "acc32 is met"};
}

}  // namespace wai::report
