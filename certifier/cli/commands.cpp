#include "certifier/cli/command.hpp"

namespace wai::cli {

// Each is defined in the file of its name.
Command certify_command();
Command check_command();
Command explain_command();
Command audit_command();
Command targets_command();
Command conformance_command();
Command run_command();

const std::vector<Command>& commands() {
  static const std::vector<Command> all{
      certify_command(), check_command(), explain_command(),     audit_command(),
      targets_command(), run_command(),   conformance_command(),
  };
  return all;
}

}  // namespace wai::cli
