#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include "certifier/cli/command.hpp"
#include "certifier/include/wai/certify.hpp"
#include "report/spelling.hpp"

namespace wai::cli {
namespace {

constexpr std::string_view description = R"(.SH DESCRIPTION
.B wai\-certify
bounds every intermediate value of an integer neural network, which is a quantised .tflite or
\&.onnx file or a model of the wai\-ops/1 operator set, and
writes the bounds as a canonical certificate. It checks such certificates, runs graphs exactly, and
audits a claim that a model fits a piece of hardware.
Files are recognised by their content, not by their names.
.PP
An ONNX model may be in the QDQ, operator or dynamic form. Only its integer sums are claimed, since ONNX
leaves the rest to floating point, and a runtime's outputs may differ from those of
.BR run .
Float models, TOSA and MLIR are not read.
)";

constexpr std::string_view ending = R"(.SH GENERAL OPTIONS
.TP
.BR \-h ", " \-\-help
Show a command's help
.TP
.B \-\-version
Show the version
.TP
.BR \-\-man\-page ", " \-\-bash\-completion
Given alone, print this page or the completion script
.SH EXIT STATUS
.TP
.B 0
holds: everything asked was verified
.TP
.B 1
fails: something was shown to be false
.TP
.B 2
error: bad usage, an unreadable or refused input, or nothing to check
.TP
.B 3
undetermined: neither proved nor refuted; the report says what is missing
.TP
.B 70
a bug in this program
.SH ENVIRONMENT
.TP
.B CI
When it is set, \fBcheck \-\-update\fR is refused, so that a gate cannot approve itself
.TP
.B NO_COLOR
Turns colour off
.SH SEE ALSO
The manual in \fIshare/doc/wai\-certify\fR and the JSON Schemas in its folder \fIschemas\fR,
below the prefix that this program is installed in.
)";

// roff would set these as other characters, which could not be pasted into a shell.
std::string roff(std::string_view text) {
  std::string escaped(text);
  for (const auto& [plain, safe] :
       {std::pair("\\", "\\e"), {"-", "\\-"}, {"'", "\\(aq"}, {"`", "\\(ga"}})
    boost::algorithm::replace_all(escaped, plain, safe);
  return (text.starts_with('.') ? "\\&" : "") + escaped;
}

std::string item(const std::string& term, std::string_view text) {
  return fmt::format(".TP\n{}\n{}\n", term, roff(text));
}

std::string usage_of(const Operands& operands) {
  if (operands.count == Operands::Count::at_most_one) return fmt::format("[{}]", operands.name);
  return fmt::format("{}{}", operands.name,
                     operands.count == Operands::Count::at_least_one ? "..." : "");
}

std::string synopsis(const Command& command) {
  const bool optional = &command == &commands().front();
  return fmt::format("\\fBwai\\-certify\\fR {}\\fB{}\\fR{} \\fI{}\\fR [\\fIoptions\\fR]\n",
                     optional ? "[" : "", roff(command.name), optional ? "]" : "",
                     roff(usage_of(command.operands)));
}

std::string option_item(const Option& option) {
  std::string term = fmt::format("\\fB{}\\fR", roff(option.name));
  if (!option.short_name.empty())
    term = fmt::format("\\fB{}\\fR, {}", roff(option.short_name), term);
  if (!option.value.empty()) term += fmt::format(" \\fI{}\\fR", roff(option.value));
  if (!option.choices.empty()) term += ": " + roff(report::listed(option.choices));
  return item(
      term,
      fmt::format("{}{}", option.help,
                  option.default_value.empty() ? "" : " (default: " + option.default_value + ")"));
}

std::string section(const Command& command) {
  std::string text = fmt::format(".SS {}\n{}.\n", roff(command.name), roff(command.summary));
  text += item(fmt::format("\\fI{}\\fR", roff(command.operands.name)), command.operands.help);
  for (const Option& option : command.options) text += option_item(option);
  return text;
}

}  // namespace

std::string man_page() {
  std::string page = fmt::format(
      ".TH WAI\\-CERTIFY 1 \"\" \"wai\\-certify {}\" \"User Commands\"\n.nh\n.ad l\n.SH NAME\n"
      "wai\\-certify \\- certify, check and audit wai\\-ops/1 integer models\n.SH SYNOPSIS\n.nf\n",
      version());
  for (const Command& command : commands()) page += synopsis(command);
  page += fmt::format(".fi\n{}.SH COMMANDS\n", description);
  for (const Command& command : commands()) page += section(command);
  page += ".SH EXAMPLES\n";
  for (const Command& command : commands()) {
    for (const Example& example : command.examples) {
      page += item(fmt::format("\\fB{}\\fR", roff(example.command_line)), example.purpose);
    }
  }
  return page.append(ending);
}

}  // namespace wai::cli
