// What --write collects: each vector file with its answers, and each role graph that an index
// names.
#pragma once

#include "certifier/system/files.hpp"
#include "report/report.hpp"

namespace wai::certifier::conformance {

class WrittenFolder {
 public:
  // `source` goes to its path within `folder`, the conformance folder. It is left out if it lies
  // elsewhere.
  void add(const Path& source, const Path& folder, SharedBlob content);
  void add_as(const std::string& relative, const std::string& source, SharedBlob content);
  void leave_out(const std::string& source, std::string_view reason);

  // Writes all of the files or none, and says so in the report. Throws a Refusal.
  void write(const Path& destination, const Files& files, report::Report& report) &&;

 private:
  struct Entry {
    std::string source;
    SharedBlob content;
  };

  std::map<std::string, Entry> entries_;
  std::vector<std::string> left_out_;
  std::optional<Refusal> clash_;
};

}  // namespace wai::certifier::conformance
