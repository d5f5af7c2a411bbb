#include "bounds/profile.hpp"

#include <limits>

namespace wai::bounds {
namespace {

using whg1::WidthClass;
using Cause = Misfit::Cause;

std::optional<Misfit> too_wide(std::string_view key, const Interval& interval, Profile profile,
                               WidthClass width_class) {
  const Bits allowed = allowed_bits(profile, width_class);
  if (interval.bits() <= allowed) return std::nullopt;
  return Misfit{Cause::width, std::string(key), interval.bits(), allowed};
}

}  // namespace

std::string_view name_of(Profile profile) {
  return profile_names.at(static_cast<std::size_t>(profile));
}

std::optional<Profile> profile_named(std::string_view name) {
  for (const Profile profile : profiles) {
    if (name_of(profile) == name) return profile;
  }
  return std::nullopt;
}

Bits allowed_bits(Profile profile, WidthClass width_class) {
  // In the order tensor, acc, wide, product.
  static constexpr std::array<std::uint32_t, 4> acc32{32, 32, 32, 64};
  static constexpr std::array<std::uint32_t, 4> acc64{64, 64, 128, 128};
  return {(profile == Profile::acc32 ? acc32 : acc64).at(static_cast<std::size_t>(width_class))};
}

std::optional<Misfit> misfit(Range range, Profile profile) {
  return too_wide("range", Interval::of(range), profile, WidthClass::tensor);
}

std::optional<Misfit> misfit(const NodeBounds& node, Profile profile) {
  for (const auto& [key, interval] : node.intermediates) {
    if (auto wide = too_wide(name_of(key), interval, profile, info_of(key).width_class))
      return wide;
  }
  for (const OutputBounds& output : node.outputs) {
    if (auto wide = too_wide("result", output.result, profile, WidthClass::tensor)) return wide;
  }
  if (profile == Profile::acc32) {
    if (!node.broken_parameters.empty()) {
      const BrokenParameter& first = node.broken_parameters.front();
      return Misfit{.cause = Cause::parameter, .key = first.key, .parameter = first};
    }
    for (const OutputBounds& output : node.outputs) {
      if (output.policy == whg1::Policy::check) return Misfit{Cause::check_policy, "check"};
    }
  }
  if (node.saturated) return Misfit{Cause::saturated, "saturated"};
  return std::nullopt;
}

std::optional<Misfit> misfit_after_policy(const NodeBounds& node, Profile profile) {
  const Bits allowed = allowed_bits(profile, WidthClass::tensor);
  for (const OutputBounds& output : node.outputs) {
    if (output.policy == whg1::Policy::saturate && output.interval.bits() > allowed)
      return Misfit{Cause::saturate_policy, "tensor", output.interval.bits(), allowed};
  }
  return std::nullopt;
}

bool meets(const whg1::Graph& graph, const GraphBounds& bounds, Profile profile) {
  const auto fits = [&](const auto& part) { return !misfit(part, profile); };
  const auto input_fits = [&](const whg1::Input& input) {
    return fits(graph.tensors[input.tensor].range);
  };
  return std::ranges::all_of(graph.inputs, input_fits) &&
         std::ranges::all_of(graph.scalars, fits) && std::ranges::all_of(bounds, fits);
}

Number terms_before_flush(const Interval& term) {
  return Arithmetic::divide(std::numeric_limits<std::int32_t>::max(), max(1, term.magnitude()));
}

}  // namespace wai::bounds
