// What --write collects: each vector file with its answers, and each role graph that an index
// names.
#pragma once

#include "certifier/system/files.hpp"
#include "report/report.hpp"

namespace wai::certifier::conformance {

class WrittenFolder {
 public:
  void add(const std::string& relative, const std::string& source, SharedBlob content);
  // It goes to its path within the index's conformance folder, and is left out if it lies
  // elsewhere.
  void add_role_graph(const Path& named, const Path& index, SharedBlob content);
  void leave_out(const std::string& source, std::string_view reason);

  std::size_t bytes() const { return bytes_; }

  // Writes all of the files or none, and says so in the report. Throws a Refusal.
  void write(const Path& destination, Files& files, report::Report& report) &&;

 private:
  struct Entry {
    std::string source;
    SharedBlob content;
  };

  std::map<std::string, Entry> entries_;
  std::vector<std::string> left_out_;
  std::optional<Refusal> clash_;
  std::size_t bytes_ = 0;
};

}  // namespace wai::certifier::conformance
