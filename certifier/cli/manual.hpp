// The man page and the bash completion, both derived from commands().
#pragma once

#include "certifier/cli/command.hpp"

namespace wai::cli {

// "MODEL", "[NAME]" or "PATH...".
std::string usage_of(const Operands& operands);

std::string man_page();
std::string bash_completion();

}  // namespace wai::cli
