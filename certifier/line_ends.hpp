// Git and editors change line ends and byte-order marks, and a digest then fails for no visible
// cause.
#pragma once

#include <mutex>

#include "certifier/set.hpp"

namespace wai::certifier {

// Remembers what it has hashed. Safe to share between threads.
class LineEndHints {
 public:
  // A clause to add to a message, or nothing unless such a change gives the set this digest.
  std::string for_digest(const Set& set, std::string_view digest);

 private:
  // The member's digest after each change that is tried.
  std::vector<std::string> digests_of(const Blob& member);

  std::mutex mutex_;
  std::map<std::string, std::vector<std::string>> known_;  // by the digest as stored
};

}  // namespace wai::certifier
