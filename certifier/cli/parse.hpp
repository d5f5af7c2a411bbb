#pragma once

#include <span>

#include "certifier/cli/command.hpp"

namespace wai::cli {

struct Invocation {
  const Command* command = nullptr;
  Arguments arguments{};
  // What to print, in place of running a command, for --help and --version.
  std::optional<std::string> answer{};
};

// `words` are those after the program's name. Throws a Refusal for bad usage.
Invocation parse_command_line(std::span<const std::string> words);

}  // namespace wai::cli
