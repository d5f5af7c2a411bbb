#pragma once

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <compare>
#include <filesystem>
#include <system_error>
#include <utility>

#include "whg1/refusal.hpp"

namespace wai::certifier {

using Path = std::filesystem::path;

// An open file, closed with this object.
class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (is_open()) close(number_);
  }

  bool is_open() const { return number_ >= 0; }
  int number() const { return number_; }

 private:
  int number_;
};

// The same for every name and link of one file.
struct FileIdentity {
  dev_t device = 0;
  ino_t inode = 0;

  static FileIdentity of(const struct stat& status) { return {status.st_dev, status.st_ino}; }
  auto operator<=>(const FileIdentity&) const = default;
};

// Refuses with the system's reason for the call that has just failed.
[[noreturn]] inline void refuse_with_errno(std::string_view what) {
  const int error = errno;
  throw Refusal(std::string(what) + ": " + std::generic_category().message(error));
}

}  // namespace wai::certifier
