#include <fmt/core.h>

#include "certifier/audit/built_in.hpp"
#include "certifier/cli/common.hpp"

namespace wai::cli {
namespace {

std::string list_of_targets() {
  std::string text;
  for (const audit::TargetFile& file : audit::built_in_targets()) {
    const audit::Target target = target_of(file);
    std::string modes;
    for (const audit::Mode& mode : target.modes)
      modes += mode.title() + (&mode == &target.modes.back() ? ". " : "; ");
    text += fmt::format("{:<17}{}{}\n", file.name, modes,
                        target.source.substr(0, target.source.find(" The operator lists")));
  }
  return text;
}

report::Outcome run_targets(const Arguments& arguments) {
  write_output(arguments,
               arguments.operands.empty()
                   ? list_of_targets()
                   : std::string(audit::built_in_target(arguments.operands.front()).text),
               {});
  return report::Outcome::holds;
}

}  // namespace

Command targets_command() {
  return {"targets",
          "List the built-in targets of `audit`, or print one as a file",
          {"NAME", "The target to print", Operands::Count::at_most_one},
          {output_option},
          {{"wai-certify targets", "List them"},
           {"wai-certify targets tosa-int8 -o acme.json", "Start a target file of your own"}},
          run_targets};
}

}  // namespace wai::cli
