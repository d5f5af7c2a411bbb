// A file of vectors, one a line.
#pragma once

#include "certifier/conformance/conformance.hpp"
#include "certifier/conformance/index.hpp"

namespace wai::certifier::conformance {

struct Counts {
  std::size_t passed = 0;
  std::size_t failed = 0;
  std::size_t unjudged = 0;  // malformed, past a limit, or with no index to compare with
  std::size_t skipped = 0;   // stage vectors, if that is asked for

  std::size_t total() const { return passed + failed + unjudged + skipped; }
};

struct JudgedFile {
  Counts counts;
  std::vector<report::Finding> findings;  // only what does not hold
  // For --write: the file with its answers, or else why there is none.
  std::variant<SharedBlob, std::string> answered{};
};

// `index` is that of the file's conformance folder, or null. `kept_bytes` are those that --write
// holds of other files.
JudgedFile judge_vector_file(const Path& path, const File& file, const JudgedIndex* index,
                             const Options& options, std::size_t kept_bytes = 0);

}  // namespace wai::certifier::conformance
