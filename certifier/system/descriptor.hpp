// What read.cpp and write.cpp share.
#pragma once

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "certifier/system/files.hpp"

namespace wai::certifier {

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

inline FileIdentity identity_in(const struct stat& status) {
  return {status.st_dev, status.st_ino};
}

// Refuses with the system's reason for the call that has just failed.
[[noreturn]] inline void refuse_with_errno(std::string_view what) {
  const int error = errno;
  throw Refusal(std::string(what) + ": " + std::generic_category().message(error));
}

// All of an open regular file. Throws a Refusal.
SharedBlob read_whole(int descriptor, Hashing hashing = Hashing::on_demand);

}  // namespace wai::certifier
