// What must be true of every report, whatever text a file has put into it.
#include "report/printable.hpp"
#include "report/render/render.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace wai::fuzz {

void test_report(const report::Report& report) {
  never_refused([&] {
    require(json::Document(render_json(report, {})).root().at("outcome").string() ==
                name_of(report.outcome()),
            "a JSON report states its outcome");
    require(json::Document(render_sarif(report, {"0"})).root().find("runs").has_value(),
            "a SARIF report is JSON");
  });
  for (const std::string& page :
       {render_text(report, {}), render_github(report, {}), render_junit(report, {}),
        render_markdown(report, {}), render_html(report, {})}) {
    require(report::find_invalid_utf8(page) == std::string::npos, "a report is valid UTF-8");
    require(page.find_first_of(std::string_view("\0\a\b\r\x1b", 5)) == std::string::npos,
            "a report holds no control character");
  }
}

}  // namespace wai::fuzz
