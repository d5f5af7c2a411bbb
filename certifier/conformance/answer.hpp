// What this program computes for an `expect`: one value, which is compared and written.
#pragma once

#include "certifier/json/document.hpp"
#include "certifier/stage/mans.hpp"
#include "certifier/stage/small.hpp"
#include "report/report.hpp"

namespace wai::certifier::conformance {

struct Refused {
  std::string_view code;
  std::optional<std::int64_t> at{};  // of a stage operator
};

struct Completed {
  std::string_view member;  // the one that `expect` has
  std::variant<Int128, bool, std::vector<std::int64_t>, stage::SpanSymbols, whg1::Tensor,
               stage::WideTensor, std::vector<whg1::Tensor>>
      value;
};

using Answer = std::variant<Refused, Completed>;

// In canonical JSON.
std::string json_of(const Answer& answer);

// In a finding, `expected` is what the vector says.
using Difference = std::optional<report::Finding>;

// Of the member `key` of `holder`, which is to hold an answer. One that is missing, or that
// `compare` refuses for its form, is a wrong answer like any other.
Difference compare_member(const report::Rule& rule, const json::Value& holder, std::string_view key,
                          const std::function<Difference(const json::Value&)>& compare);

// The first difference of the member `expect`. `what` names the answer, as in "decode 0".
Difference compare_expect(const report::Rule& rule, const json::Value& holder, const Answer& answer,
                          const std::string& what);

report::Finding differs(const report::Rule& rule, const json::Value& place, std::string_view what,
                        std::string_view expected, const std::string& actual);

}  // namespace wai::certifier::conformance
