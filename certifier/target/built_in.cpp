#include "certifier/target/built_in.hpp"

#include <fmt/format.h>

#include "report/printable.hpp"
#include "report/spelling.hpp"

namespace wai::audit {
namespace {

constexpr auto target_files = std::to_array<std::pair<std::string_view, std::string_view>>({
#include "built_in_targets.inc"
});

}  // namespace

std::vector<std::string_view> built_in_names() {
  std::vector<std::string_view> names;
  for (const auto& [name, text] : target_files) names.push_back(name);
  return names;
}

bool is_built_in(std::string_view name) { return std::ranges::count(built_in_names(), name) != 0; }

certifier::File built_in_target(std::string_view name) {
  for (const auto& [known, text] : target_files) {
    if (known == name) return {std::string(name), certifier::Blob::copy_of(bytes_of(text))};
  }
  const std::string hint = report::suggestion(name, built_in_names());
  throw Refusal(fmt::format("no built-in target is called \"{}\"{} Built in: {}",
                            report::shortened(name, 200), hint.empty() ? "." : hint,
                            report::listed(built_in_names())));
}

}  // namespace wai::audit
