// Git and editors change line ends and byte-order marks, and a digest then fails for no visible
// cause.
#pragma once

#include "certifier/set/set.hpp"

namespace wai::certifier {

constexpr std::string_view line_end_remedy =
    "restore the line ends, and mark the members -text in .gitattributes so that Git keeps them";

struct TextChange {
  std::string clause;  // to add to a message
  bool of_line_ends = false;
};

// Remembers what it has hashed. Safe to share between threads.
class TextChanges {
 public:
  // Nothing unless the set lacks this digest, and would have it after such a change.
  std::optional<TextChange> find(const Set& set, std::string_view digest);

 private:
  // The member's digest after each change that is tried.
  std::vector<std::string> digests_of(const SharedBlob& member);

  std::mutex mutex_;
  std::map<std::string, std::vector<std::string>> known_;  // by the digest as stored
};

}  // namespace wai::certifier
