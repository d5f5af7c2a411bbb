// The output formats. Each is a pure function of a report, and its text ends in a newline.
#pragma once

#include "report/report.hpp"

namespace wai::report {

enum class Colour : std::uint8_t { none, ansi };

std::string render_text(const Report& report, Colour colour);
std::string render_json(const Report& report);
// GitHub Actions workflow commands.
std::string render_github(const Report& report);
// SARIF 2.1.0. `version` is this program's.
std::string render_sarif(const Report& report, std::string_view version);
std::string render_junit(const Report& report);
std::string render_markdown(const Report& report);
std::string render_html(const Report& report);

}  // namespace wai::report
