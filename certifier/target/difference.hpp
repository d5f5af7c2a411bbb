// Exactly where a target's requantisation gives another result than the model's.
#pragma once

#include "bounds/search/measure.hpp"
#include "certifier/target/rounding.hpp"

namespace wai::audit {

// The two part only under `nearest`: a proof must rule out a difference for either way that a tie
// can go, and a refutation must show one for both.
enum class Difference : std::uint8_t { possible, certain };

bool differ_at(const TwoRoundings& two, const Number& t, Difference kind, const Math& math);

// The first of these values that is not shown to give the model's result. The results differ there,
// unless a cap on the work ended the comparison at that value. The time follows the widths and not
// the count. The answer means nothing if `math` saturates.
std::optional<Number> first_difference(const TwoRoundings& two, const bounds::Progression& values,
                                       Difference kind, const Math& math);

}  // namespace wai::audit
