#include <fmt/format.h>
#include <fmt/ranges.h>

#include "certifier/cli/command.hpp"

namespace wai::cli {
namespace {

// It needs nothing but bash. With no reply, `-o default` has bash offer file names.
constexpr std::string_view script =
    R"(# bash completion for wai-certify, written by `wai-certify --bash-completion`
_wai_certify() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD - 1]}}
  local command={first} words='' also_files=''
  # bash splits --option=value at the sign.
  if [[ $word == = ]]; then word=''; fi
  if [[ $previous == = ]]; then previous=${{COMP_WORDS[COMP_CWORD - 2]}}; fi
  if ((COMP_CWORD > 1)); then
    case ${{COMP_WORDS[1]}} in {command_pattern}) command=${{COMP_WORDS[1]}} ;; esac
  fi
  case "$command $previous $word" in
{value_cases}{option_cases}    *) if ((COMP_CWORD == 1)); then words='{commands}' also_files=1; fi ;;
  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
  if [[ $also_files ]]; then
    mapfile -t -O "${{#COMPREPLY[@]}}" COMPREPLY < <(compgen -f -- "$word")
    compopt -o filenames 2>/dev/null
  fi
  return 0
}}
complete -o default -F _wai_certify wai-certify
)";

std::string value_case(const Command& command, const Option& option) {
  std::string pattern = fmt::format("'{} {} '*", command.name, option.name);
  if (!option.short_name.empty()) {
    pattern += fmt::format(" | '{} {} '*", command.name, option.short_name);
  }
  return fmt::format("    {}) words='{}' ;;\n", pattern, fmt::join(option.choices, " "));
}

std::string option_case(const Command& command) {
  std::vector<std::string_view> names{"--help", "--version"};
  for (const Option& option : command.options) names.push_back(option.name);
  return fmt::format("    '{} '*' -'*) words='{}' ;;\n", command.name, fmt::join(names, " "));
}

}  // namespace

std::string bash_completion() {
  std::vector<std::string_view> names;
  std::string value_cases;
  std::string option_cases;
  for (const Command& command : commands()) {
    names.push_back(command.name);
    option_cases += option_case(command);
    for (const Option& option : command.options) {
      if (!option.value.empty()) value_cases += value_case(command, option);
    }
  }
  return fmt::format(script, fmt::arg("first", names.front()),
                     fmt::arg("command_pattern", fmt::join(names, " | ")),
                     fmt::arg("commands", fmt::join(names, " ")),
                     fmt::arg("value_cases", value_cases), fmt::arg("option_cases", option_cases));
}

}  // namespace wai::cli
