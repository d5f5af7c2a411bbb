// The only file that uses CLI11, which is slow to compile.
#include "certifier/cli/parse.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <fmt/core.h>

#include <filesystem>

#include "certifier/cli/manual.hpp"
#include "certifier/include/wai/certify.hpp"
#include "certifier/spelling.hpp"
#include "whg1/refusal.hpp"

namespace wai::cli {
namespace {

using certifier::listed;
using certifier::suggestion;

bool is_default(const Command& command) { return &command == &commands().front(); }

std::string invocation_of(const Command& command) {
  return is_default(command) ? "wai-certify" : fmt::format("wai-certify {}", command.name);
}

[[noreturn]] void refuse_usage(const Command& command, const std::string& reason) {
  throw Refusal(fmt::format("{} (see `{} --help`)", reason, invocation_of(command)));
}

std::string help_of(const Command& command) {
  const Operands& operands = command.operands;
  std::string text =
      fmt::format("{}\n\nUsage: {} {} [options]\n\n  {}\n      {}\n", command.summary,
                  invocation_of(command), usage_of(operands), operands.name, operands.help);
  for (const Option& option : command.options) {
    text += fmt::format("  {}{}{}{}{}{}\n      {}\n", option.short_name,
                        option.short_name.empty() ? "" : ", ", option.name,
                        option.value.empty() ? "" : " ", option.value,
                        option.choices.empty() ? "" : ": " + listed(option.choices), option.help);
  }
  text += "  -h, --help\n      Show this help\n  --version\n      Show the version\n\nExamples:\n";
  for (const Example& example : command.examples) {
    text += fmt::format("  {}\n      {}\n", example.command_line, example.purpose);
  }
  if (is_default(command)) {
    text += "\nCommands, each with its own --help:\n";
    for (const Command& other : commands())
      text += fmt::format("  {:<13}{}\n", other.name, other.summary);
  }
  return text +
         "\nExit status: 0 holds, 1 fails, 2 error, 3 undetermined, 70 a bug in this program.\n";
}

void declare(CLI::App& app, const Option& option) {
  const std::string names =
      fmt::format("{}{}{}", option.short_name, option.short_name.empty() ? "" : ",", option.name);
  if (option.value.empty()) {
    app.add_flag(names)->disable_flag_override();
  } else {
    app.add_option(names)->multi_option_policy(option.repeatable ? CLI::MultiOptionPolicy::TakeAll
                                                                 : CLI::MultiOptionPolicy::Throw);
  }
}

std::vector<std::string> values_of(const Command& command, const Option& option,
                                   const CLI::Option& parsed) {
  if (option.value.empty()) return {};
  for (const std::string& value : parsed.results()) {
    if (value.empty() && (option.value == "FILE" || option.value == "DIR")) {
      refuse_usage(command, fmt::format("the {} of {} is empty", option.value, option.name));
    }
    if (!option.choices.empty() && std::ranges::count(option.choices, value) == 0) {
      refuse_usage(command,
                   fmt::format("{} takes one of {}, not \"{}\"{}", option.name,
                               listed(option.choices), value, suggestion(value, option.choices)));
    }
  }
  return parsed.results();
}

[[noreturn]] void refuse_option(const Command& command, const std::string& word) {
  const std::string name = word.substr(0, word.find('='));
  std::vector<std::string_view> known{"--help", "--version"};
  for (const Option& option : command.options) known.push_back(option.name);
  refuse_usage(command,
               fmt::format("{} has no option {}{}", command.name, name, suggestion(name, known)));
}

// CLI11's message starts with the option's name, but is hard to read from there on.
[[noreturn]] void refuse_value_count(const Command& command, const std::string& message) {
  for (const Option& option : command.options) {
    if (option.value.empty() || !message.starts_with(std::string(option.name) + ":")) continue;
    const bool missing = message.ends_with("missing");
    refuse_usage(command, missing
                              ? fmt::format("{} must be followed by {}", option.name, option.value)
                              : fmt::format("{} may be given only once", option.name));
  }
  refuse_usage(command, message);
}

void check_operand_count(const Command& command, const std::vector<std::string>& operands) {
  using Count = Operands::Count;
  if (operands.empty() && command.operands.count != Count::at_most_one) {
    refuse_usage(command, fmt::format("{} is missing", command.operands.name));
  }
  if (std::ranges::count(operands, "") != 0) {
    refuse_usage(command, fmt::format("{} is empty", command.operands.name));
  }
  if (operands.size() > 1 && command.operands.count != Count::at_least_one) {
    if (std::ranges::count(commands(), operands[0], &Command::name) != 0) {
      refuse_usage(command, fmt::format("the command {} must be the first word", operands[0]));
    }
    refuse_usage(command, fmt::format("{} takes one {}, but was given {} and {}", command.name,
                                      command.operands.name, operands[0], operands[1]));
  }
}

Invocation parse_for(const Command& command, std::span<const std::string> words) {
  CLI::App app;
  app.allow_extras();  // operands and unknown options, sorted out below
  app.set_version_flag("--version", std::string());
  for (const Option& option : command.options) declare(app, option);
  try {
    app.parse(std::vector<std::string>(words.rbegin(), words.rend()));
  } catch (const CLI::CallForHelp&) {
    return {.answer = help_of(command)};
  } catch (const CLI::CallForVersion&) {
    return {.answer = fmt::format("wai-certify {} (wai-ops/1)\n", version())};
  } catch (const CLI::ArgumentMismatch& error) {
    refuse_value_count(command, error.what());
  } catch (const CLI::ParseError& error) {
    refuse_usage(command, error.what());
  }

  Invocation invocation{.command = &command};
  bool options_ended = false;
  for (const std::string& word : app.remaining()) {
    if (!options_ended && word == "--") {
      options_ended = true;
    } else if (!options_ended && word.size() > 1 && word.starts_with('-')) {
      refuse_option(command, word);
    } else {
      invocation.arguments.operands.push_back(word);
    }
  }
  for (const Option& option : command.options) {
    const CLI::Option& parsed = *app.get_option(std::string(option.name));
    if (parsed.count() != 0)
      invocation.arguments.options.emplace(option.name, values_of(command, option, parsed));
  }
  check_operand_count(command, invocation.arguments.operands);
  return invocation;
}

// A first word that is no file and is close to a command's name was meant as that command.
void refuse_misspelt_command(const std::string& word) {
  std::error_code error;
  if (word.empty() || word.starts_with('-') || word.find_first_of("./") != std::string::npos ||
      std::filesystem::exists(word, error))
    return;
  std::vector<std::string_view> known{"--help", "--version"};
  for (const Command& command : commands()) known.push_back(command.name);
  const std::string hint = suggestion(word, known);
  refuse_usage(commands().front(), fmt::format("{} is neither a file nor a command{}", word, hint));
}

}  // namespace

Invocation parse_command_line(std::span<const std::string> words) {
  if (words.size() == 1 && words.front() == "--man-page") return {.answer = man_page()};
  if (words.size() == 1 && words.front() == "--bash-completion")
    return {.answer = bash_completion()};
  if (!words.empty()) {
    const auto named = std::ranges::find(commands(), words.front(), &Command::name);
    if (named != commands().end()) return parse_for(*named, words.subspan(1));
    refuse_misspelt_command(words.front());
  }
  return parse_for(commands().front(), words);
}

}  // namespace wai::cli
