// render/ has one file for each output format. Each is a pure function of a report, and its text
// ends in a newline. To add a format, add its file and its row below.
#pragma once

#include "report/report.hpp"

namespace wai::report {

enum class Colour : std::uint8_t { none, ansi };

// What a format may need to know besides the report.
struct Rendering {
  std::string_view version{};  // of this program
  Colour colour = Colour::none;
  // A finding's file as a CI service wants it: from the top of the repository, and never empty.
  std::function<std::string(const std::string&)> repository_path = std::identity();
};

std::string render_text(const Report& report, const Rendering& how);
std::string render_json(const Report& report, const Rendering& how);
std::string render_github(const Report& report, const Rendering& how);
std::string render_sarif(const Report& report, const Rendering& how);
std::string render_junit(const Report& report, const Rendering& how);
std::string render_markdown(const Report& report, const Rendering& how);
std::string render_html(const Report& report, const Rendering& how);

struct Format {
  std::string_view name;
  std::string (*render)(const Report&, const Rendering&);
  bool findings_only = false;  // so it is of no use for a report that only informs
};

constexpr auto formats = std::to_array<Format>({
    {"text", render_text},
    {"json", render_json},
    {"github", render_github, true},
    {"sarif", render_sarif, true},
    {"junit", render_junit, true},
    {"markdown", render_markdown},
    {"html", render_html},
});

}  // namespace wai::report
