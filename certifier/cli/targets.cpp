#include <fmt/format.h>
#include <fmt/ranges.h>

#include "certifier/cli/options.hpp"
#include "certifier/target/built_in.hpp"

namespace wai::cli {
namespace {

std::string list_of_targets() {
  std::string text;
  for (const std::string_view name : audit::built_in_names()) {
    const audit::Target target = audit::read_target(audit::built_in_target(name));
    std::vector<std::string> titles;
    for (const audit::Mode& mode : target.modes) {
      if (mode.is_for_sums() && std::ranges::count(titles, mode.title()) == 0)
        titles.push_back(mode.title());
    }
    const std::string modes = titles.empty() ? "" : fmt::format("{}. ", fmt::join(titles, "; "));
    const std::size_t first_sentence = (target.source + ' ').find(". ") + 1;
    text += fmt::format("{:<17}{}{}\n", name, modes, target.source.substr(0, first_sentence));
  }
  return text;
}

report::Outcome run_targets(const Arguments& arguments, certifier::Files& files) {
  const std::string text =
      arguments.operands.empty()
          ? list_of_targets()
          : std::string(audit::built_in_target(arguments.operands.front()).blob->text());
  files.write(arguments.value(output_option), certifier::content_of(text));
  return report::Outcome::holds;
}

}  // namespace

Command targets_command() {
  return {"targets",
          "List the built-in targets of `audit`, or print one as a file",
          {"NAME", "The target to print", Operands::Count::at_most_one},
          {output_option, root_option},
          {{"wai-certify targets", "List them"},
           {"wai-certify targets tosa-int8 -o acme.json", "Start a target file of your own"}},
          run_targets};
}

}  // namespace wai::cli
