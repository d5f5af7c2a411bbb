// cli/ has a short file for each command, which parses, calls and prints; start at main.cpp. Each
// command is one Command value, from which the parser, --help, the man page and the
// completion are all derived. options.hpp has what several commands share.
#pragma once

#include "certifier/system/files.hpp"
#include "report/report.hpp"

namespace wai::cli {

struct Option {
  enum class Use : std::uint8_t { optional, once, repeatable, at_least_once };

  std::string_view name{};   // "--require"
  std::string_view value{};  // "FILE"; empty for a flag
  std::string_view help{};
  std::string default_value{};
  std::vector<std::string_view> choices{};
  std::string_view short_name{};  // "-o"
  Use use = Use::optional;

  bool is_required() const { return use == Use::once || use == Use::at_least_once; }
  bool may_repeat() const { return use == Use::repeatable || use == Use::at_least_once; }
};

// Two options of which the first needs the second, or excludes it.
struct Dependency {
  enum class Kind : std::uint8_t { needs, excludes };

  std::string_view option;
  Kind kind;
  std::string_view other;
};

struct Operands {
  enum class Count : std::uint8_t { one, two, at_most_one, at_least_one };

  std::string_view name;
  std::string_view help;
  Count count = Count::one;
};

struct Example {
  std::string_view command_line;
  std::string_view purpose;
};

// No operand and no value is empty.
struct Arguments {
  std::vector<std::string> operands;
  std::map<std::string_view, std::vector<std::string>> options;  // by long name

  bool has(const Option& option) const { return options.contains(option.name); }
  std::vector<std::string> values(const Option& option) const {
    return has(option) ? options.at(option.name) : std::vector<std::string>();
  }
  std::optional<std::string> given(const Option& option) const {
    return has(option) ? std::optional(options.at(option.name).back()) : std::nullopt;
  }
  std::string value(const Option& option) const {
    return given(option).value_or(option.default_value);
  }
};

struct Command {
  std::string_view name;
  std::string_view summary;
  Operands operands;
  std::vector<Option> options;
  std::vector<Example> examples;
  // Bad usage and bad input are thrown as a Refusal.
  report::Outcome (*run)(const Arguments&, certifier::Files&);
  std::vector<Dependency> dependencies{};
};

// Each is defined in the file of its name.
Command certify_command();
Command check_command();
Command init_command();
Command diff_command();
Command explain_command();
Command audit_command();
Command fit_command();
Command vectors_command();
Command verify_command();
Command targets_command();
Command run_command();
Command conformance_command();

// The first is the one that runs when none is named.
const std::vector<Command>& commands();

struct Invocation {
  const Command* command = nullptr;
  Arguments arguments{};
  // What to print in place of running a command, as for --help.
  std::optional<std::string> answer{};
};

// `words` are those after the program's name. Throws a Refusal for bad usage.
Invocation parse_command_line(std::span<const std::string> words);

std::string man_page();
std::string bash_completion();

}  // namespace wai::cli
