#include "certifier/cli/reporting.hpp"

#include <wai/certify.hpp>

#include <cstdlib>

#include "report/render/render.hpp"

namespace wai::cli {
namespace {

report::Colour colour_for(const Arguments& arguments) {
  const bool is_wanted =
      environment("NO_COLOR").value_or("").empty() && environment("TERM") != "dumb";
  return is_wanted && output_is_terminal(arguments) ? report::Colour::ansi : report::Colour::none;
}

std::string rendered(const Arguments& arguments, const report::Report& report) {
  const std::optional<std::string> format = arguments.value(format_option);
  if (format == "json") return render_json(report);
  if (format == "github") return render_github(report);
  if (format == "sarif") return render_sarif(report, version());
  if (format == "junit") return render_junit(report);
  if (format == "markdown") return render_markdown(report);
  if (format == "html") return render_html(report);
  return render_text(report, colour_for(arguments));
}

}  // namespace

std::optional<std::string> environment(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets one
  return value == nullptr ? std::nullopt : std::optional<std::string>(value);
}

report::Outcome deliver(const Arguments& arguments, const report::Report& report,
                        const certifier::ModelFiles& inputs) {
  write_output(arguments, rendered(arguments, report), inputs);
  return report.outcome();
}

}  // namespace wai::cli
