// The check of a lone certificate must never reject a true one.
#pragma once

#include <doctest/doctest.h>
#include <wai/certify.hpp>

#include "tests/support/files.hpp"

namespace wai::test {

inline void check_consistent(const std::string& certificate) {
  const CheckResult result = check_without_model(certificate);
  CHECK_MESSAGE(result.outcome == CheckResult::Outcome::holds, result.findings.front().message);
}

// Checks each certificate below the folder, in a file of its own or on a line, and gives the count.
inline std::size_t check_true_certificates(const Path& folder) {
  std::size_t count = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    const Path& file = entry.path();
    const bool has_lines = file.parent_path().parent_path().filename() == "expected";
    const bool is_indexed =
        file.parent_path().filename() == "certificates" && file.stem() != "index";
    if (!entry.is_regular_file() ||
        !(has_lines || is_indexed || file.string().ends_with(".cert.json")))
      continue;
    for (const std::string& line : lines_of(read(file))) {
      if (line == "null") continue;
      INFO(file.string());
      check_consistent(line);
      ++count;
    }
  }
  return count;
}

}  // namespace wai::test
