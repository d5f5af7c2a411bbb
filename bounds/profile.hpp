// The standard's two profiles (§7), and what it takes to fit one.
#pragma once

#include "bounds/pass.hpp"

namespace wai::bounds {

// The stricter one comes first.
enum class Profile : std::uint8_t { acc32, acc64 };
constexpr std::array<Profile, 2> profiles{Profile::acc32, Profile::acc64};

std::string_view name_of(Profile profile);
std::optional<Profile> profile_named(std::string_view name);
Bits allowed_bits(Profile profile, whg1::WidthClass width_class);

// The first reason why something does not fit a profile.
struct Misfit {
  struct Width {
    Bits needed;
    Bits allowed;
  };

  // An intermediate's or a parameter's key, "range", "result", "check" or "saturated".
  std::string_view key;
  std::optional<Width> width{};
  std::optional<BrokenParameter> parameter{};
};

// For an input's or a scalar's declared range.
std::optional<Misfit> misfit(Range range, Profile profile);
std::optional<Misfit> misfit(const NodeBounds& node, Profile profile);

bool meets(const whg1::Graph& graph, const GraphBounds& bounds, Profile profile);

// k_c: how many terms within `term` a 32-bit accumulator can take before it must be flushed.
Number terms_before_flush(const Interval& term);

}  // namespace wai::bounds
