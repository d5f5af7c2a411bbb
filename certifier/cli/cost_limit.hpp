// The options that say how much one decode may take.
#pragma once

#include <charconv>

#include "certifier/cli/command.hpp"
#include "report/printable.hpp"
#include "whg1/eval/decoder.hpp"
#include "whg1/refusal.hpp"

namespace wai::cli {

inline const Option max_operations_option{
    "--max-operations", "", "N", "The most operations of one decode (default: 5000000000)"};
inline const Option max_memory_option{
    "--max-memory", "", "BYTES", "The most memory for one decode's tensors (default: 2147483648)"};
inline const Option max_output_option{"--max-output", "", "N",
                                      "The most output elements of one decode (default: 33554432)"};

template <class Integer>
Integer integer_value(const Option& option, const std::string& text) {
  Integer value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) {
    throw Refusal(std::string(option.name) + " takes a whole number in decimal digits, within 64 " +
                  "bits; \"" + report::shortened(text) + "\" is not one");
  }
  return value;
}

inline whg1::Cost cost_limit(const Arguments& arguments) {
  const auto limit = [&](const Option& option, UInt128 otherwise) -> UInt128 {
    const auto text = arguments.value(option);
    return text ? integer_value<std::uint64_t>(option, *text) : otherwise;
  };
  return {limit(max_operations_option, whg1::default_cost_limit.operations),
          limit(max_memory_option, whg1::default_cost_limit.peak_bytes),
          limit(max_output_option, whg1::default_cost_limit.output_elements)};
}

}  // namespace wai::cli
