// The standard's two profiles (§7), and what it takes to fit one.
#pragma once

#include "bounds/pass.hpp"

namespace wai::bounds {

// The stricter one comes first.
enum class Profile : std::uint8_t { acc32, acc64 };
constexpr std::array<Profile, 2> profiles{Profile::acc32, Profile::acc64};
constexpr std::array<std::string_view, 2> profile_names{"acc32", "acc64"};

std::string_view name_of(Profile profile);
std::optional<Profile> profile_named(std::string_view name);
Bits allowed_bits(Profile profile, whg1::WidthClass width_class);

// The first reason why something does not fit a profile.
struct Misfit {
  enum class Cause : std::uint8_t { width, parameter, check_policy, saturated, saturate_policy };

  Cause cause;
  std::string key;  // as a certificate's first failure has it
  Bits needed{};    // of a width, or of what a saturate policy lets through
  Bits allowed{};
  BrokenParameter parameter{};
};

// For an input's or a scalar's declared range.
std::optional<Misfit> misfit(Range range, Profile profile);
std::optional<Misfit> misfit(const NodeBounds& node, Profile profile);

// The standard tests a result only before its policy. This tests the tensor after it.
std::optional<Misfit> misfit_after_policy(const NodeBounds& node, Profile profile);

bool meets(const whg1::Graph& graph, const GraphBounds& bounds, Profile profile);

// k_c: how many terms within `term` a 32-bit accumulator can take before it must be flushed.
Number terms_before_flush(const Interval& term);

}  // namespace wai::bounds
