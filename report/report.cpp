#include "report/report.hpp"

#include <array>

namespace wai::report {

std::string_view name_of(Outcome outcome) {
  constexpr std::array<std::string_view, 4> names{"holds", "undetermined", "fails", "error"};
  return names.at(static_cast<std::size_t>(outcome));
}

int exit_status(Outcome outcome) {
  constexpr std::array<int, 4> statuses{0, 3, 1, 2};
  return statuses.at(static_cast<std::size_t>(outcome));
}

Outcome Report::outcome() const {
  if (findings.empty()) return judges ? Outcome::error : Outcome::holds;
  return std::ranges::max_element(findings, {}, &Finding::outcome)->outcome;
}

}  // namespace wai::report
