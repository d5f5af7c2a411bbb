// Every place at which a certificate differs from what it should be.
#pragma once

#include "certifier/json/document.hpp"
#include "report/report.hpp"

namespace wai::certifier {

// Past this many in one certificate, differences are only counted.
constexpr std::size_t most_differences = 50'000;

// Where the expected certificate comes from.
enum class Source : std::uint8_t { model, itself };

struct Differences {
  std::vector<report::Finding> findings;
  std::size_t narrower = 0;  // the ends of intervals that leave out values of the true one
};

// `expected` is a certificate that this program wrote; `actual` may be any JSON.
Differences differences(const json::Document& expected, const json::Document& actual,
                        Source source);

}  // namespace wai::certifier
