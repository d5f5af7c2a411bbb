// Explains how a file differs from the certificate that it should be. Equal bytes alone hold, so
// nothing here can make a certificate hold.
#pragma once

#include "certifier/certificate/certificate.hpp"

namespace wai::certifier {

// Where the expected certificate comes from.
enum class Source : std::uint8_t { model, itself };

struct Differences {
  std::vector<report::Finding> findings;
  std::vector<report::Finding> widths;  // those of them that are about an intermediate's bits
  std::size_t narrower = 0;  // the ends of intervals that leave out values of the true one
};

// `actual` may be any JSON.
Differences differences(const report::Certificate& expected, const json::Document& actual,
                        Source source);

// One sentence for a certificate that is wrong: what changed, and what came of it.
report::Finding cause_of(const Differences& found, const report::Certificate& expected,
                         const json::Value& actual);

// One step from the root of two certificates toward a difference. A side that lacks it is empty.
struct Step {
  std::string name;  // a key, or a position in decimal
  std::optional<json::Value> expected;
  std::optional<json::Value> actual;
};

// True if the standard's published certificate does not show the form of the member at `path`, so
// that a difference there may be this program's own.
bool is_our_reading(std::span<const Step> path);

}  // namespace wai::certifier
