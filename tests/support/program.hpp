// Runs the built program, as a user would.
#pragma once

#include "tests/support/files.hpp"

namespace wai::test {

struct Result {
  int status = 0;
  std::string out;
  std::string err;
};

// Runs a line of bash in `folder`, with the built wai-certify on the PATH and CI unset.
Result shell(const std::string& line, const Path& folder = ".");

// Runs wai-certify with these arguments.
Result run(const std::vector<std::string>& arguments, const Path& folder = ".");

}  // namespace wai::test
