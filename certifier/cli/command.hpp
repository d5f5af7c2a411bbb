// The one definition of the command line: parsing, --help and anything else are derived from it.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "report/report.hpp"

namespace wai::cli {

struct Option {
  std::string_view name{};        // "--require"
  std::string_view short_name{};  // "-o"
  std::string_view value{};       // "FILE"; empty for a flag
  std::string_view help{};
  std::vector<std::string_view> choices{};
  bool repeatable = false;
};

struct Operands {
  enum class Count : std::uint8_t { one, at_most_one, at_least_one };
  std::string_view name;
  std::string_view help;
  Count count = Count::one;
};

struct Example {
  std::string_view command_line;
  std::string_view purpose;
};

struct Arguments {
  std::vector<std::string> operands;
  // By the option's long name. A flag has no values.
  std::map<std::string, std::vector<std::string>, std::less<>> options;

  bool has(const Option& option) const { return options.contains(option.name); }
  std::vector<std::string> values(const Option& option) const {
    const auto found = options.find(option.name);
    return found == options.end() ? std::vector<std::string>() : found->second;
  }
  std::optional<std::string> value(const Option& option) const {
    const std::vector<std::string> all = values(option);
    return all.empty() ? std::nullopt : std::optional(all.back());
  }
};

struct Command {
  std::string_view name;
  std::string_view summary;
  Operands operands;
  std::vector<Option> options;
  std::vector<Example> examples;
  // Bad usage and bad input are thrown as a Refusal.
  report::Outcome (*run)(const Arguments&);
};

// The first is the one that runs when none is named.
const std::vector<Command>& commands();

}  // namespace wai::cli
