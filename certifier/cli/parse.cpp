// The only file that uses CLI11, which is slow to compile.
#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "certifier/cli/command.hpp"
#include "certifier/include/wai/certify.hpp"
#include "report/printable.hpp"
#include "report/spelling.hpp"

namespace wai::cli {
namespace {

using Count = Operands::Count;

std::string invocation_of(const Command& command) {
  return &command == &commands().front() ? "wai-certify"
                                         : fmt::format("wai-certify {}", command.name);
}

[[noreturn]] void refuse_usage(const Command& command, const std::string& reason) {
  throw Refusal(fmt::format("{} (see `{} --help`)", reason, invocation_of(command)));
}

std::string footer_of(const Command& command) {
  std::string text = "Examples:\n";
  for (const Example& example : command.examples)
    text += fmt::format("  {}\n      {}\n", example.command_line, example.purpose);
  if (&command == &commands().front()) {
    text += "\nCommands, each with its own --help:\n";
    for (const Command& other : commands())
      text += fmt::format("  {:<13}{}\n", other.name, other.summary);
  }
  return text +
         "\nExit status: 0 holds, 1 fails, 2 error, 3 undetermined, 70 a bug in this program.";
}

std::vector<std::string_view> option_names(const Command& command) {
  std::vector<std::string_view> names{"--help", "--version"};
  for (const Option& option : command.options) names.push_back(option.name);
  return names;
}

// An unset shell variable leaves a value empty or, without quotes, lets the next option take its
// place. Gives nothing for a good value.
std::string fault_of(const Command& command, const Option& option, const std::string& value) {
  if (value.empty()) return "its value is empty";
  if (std::ranges::count(option_names(command), value.substr(0, value.find('='))) != 0)
    return fmt::format("its value is missing before {}", value);
  if (option.choices.empty() || std::ranges::count(option.choices, value) != 0) return "";
  return fmt::format("it takes one of {}, not \"{}\"{}", report::listed(option.choices), value,
                     report::suggestion(value, option.choices));
}

// CLI11 takes no space in a name.
std::string operand_name(const Command& command) {
  return report::replaced(command.operands.name, " ", "_");
}

void declare(CLI::App& app, const Command& command) {
  app.allow_extras();
  app.footer(footer_of(command));
  app.set_version_flag("--version", fmt::format("wai-certify {} (wai-ops/1)\n", version()));
  // One value, since CLI11 would take a path such as [a,b] for a list. Further ones are extras.
  const Operands& operands = command.operands;
  app.add_option(operand_name(command))
      ->description(fmt::format("{}{}", operands.help,
                                operands.count == Count::at_least_one ? "; more may follow" : ""))
      ->required(operands.count != Count::at_most_one);

  for (const Option& option : command.options) {
    const std::string names =
        fmt::format("{}{}{}", option.short_name, option.short_name.empty() ? "" : ",", option.name);
    CLI::Option* declared =
        option.value.empty() ? app.add_flag(names)->disable_flag_override() : app.add_option(names);
    declared->description(std::string(option.help));
    if (option.value.empty()) continue;
    declared
        ->type_name(option.choices.empty() ? std::string(option.value)
                                           : fmt::format("{{{}}}", fmt::join(option.choices, ",")))
        ->default_str(option.default_value)
        ->required(option.is_required())
        ->check([&](const std::string& value) { return fault_of(command, option, value); });
    if (option.may_repeat()) declared->take_all();
  }
  for (const auto& [option, kind, other] : command.dependencies) {
    CLI::Option* first = app.get_option(std::string(option));
    CLI::Option* second = app.get_option(std::string(other));
    kind == Dependency::Kind::needs ? first->needs(second) : first->excludes(second);
  }
}

std::vector<std::string> operands_of(const CLI::App& app, const Command& command) {
  const std::string name(command.operands.name);
  std::vector<std::string> operands = app.get_option(operand_name(command))->results();
  bool options_ended = false;
  for (const std::string& word : app.remaining()) {
    if (!options_ended && word == "--") {
      options_ended = true;
    } else if (!options_ended && word.size() > 1 && word.starts_with('-')) {
      const std::string option = word.substr(0, word.find('='));
      refuse_usage(command, fmt::format("{} has no option {}{}", command.name, option,
                                        report::suggestion(option, option_names(command))));
    } else {
      operands.push_back(word);
    }
  }
  if (std::ranges::count(operands, "") != 0) refuse_usage(command, name + " is empty");
  if (command.operands.count == Count::two) {
    if (operands.size() == 2) return operands;
    refuse_usage(command, fmt::format("{} takes {}, but was given {}", command.name, name,
                                      report::counted(operands.size(), "file")));
  }
  if (operands.size() < 2 || command.operands.count == Count::at_least_one) return operands;
  refuse_usage(command, std::ranges::count(commands(), operands[0], &Command::name) != 0
                            ? fmt::format("the command {} must be the first word", operands[0])
                            : fmt::format("{} takes one {}, but was given {} and {}", command.name,
                                          name, operands[0], operands[1]));
}

Invocation parse_for(const Command& command, std::span<const std::string> words) {
  // CLI11 would take the next word for the value of "--name=".
  for (const std::string& word : std::span(words.begin(), std::ranges::find(words, "--"))) {
    if (word.starts_with('-') && word.find('=') == word.size() - 1)
      refuse_usage(command, word.substr(0, word.size() - 1) + ": its value is empty");
  }
  CLI::App app(std::string(command.summary), invocation_of(command));
  declare(app, command);
  try {
    app.parse(std::vector<std::string>(words.rbegin(), words.rend()));
  } catch (const CLI::CallForHelp&) {
    return {.answer = report::replaced(app.help(), operand_name(command), command.operands.name)};
  } catch (const CLI::CallForVersion& version) {
    return {.answer = version.what()};
  } catch (const CLI::ParseError& error) {
    refuse_usage(command, error.what());
  }

  Invocation invocation{&command, {operands_of(app, command), {}}};
  for (const Option& option : command.options) {
    const CLI::Option& parsed = *app.get_option(std::string(option.name));
    if (parsed.count() != 0) invocation.arguments.options.emplace(option.name, parsed.results());
  }
  return invocation;
}

// A first word that is no file and is close to a command's name was meant as that command.
void refuse_misspelt_command(const std::string& word) {
  if (word.empty() || word.starts_with('-') || word.find_first_of("./") != std::string::npos ||
      certifier::is_there(word))
    return;
  std::vector<std::string_view> known{"--help", "--version"};
  for (const Command& command : commands()) known.push_back(command.name);
  const std::string hint = report::suggestion(word, known);
  refuse_usage(commands().front(), fmt::format("{} is neither a file nor a command{}", word, hint));
}

}  // namespace

const std::vector<Command>& commands() {
  static const std::vector<Command> all{
      certify_command(), init_command(),    check_command(), diff_command(),
      explain_command(), audit_command(),   fit_command(),   vectors_command(),
      verify_command(),  targets_command(), run_command(),   conformance_command(),
  };
  return all;
}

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
