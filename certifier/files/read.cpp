#include "certifier/files/read.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>

#include "certifier/json/syntax.hpp"
#include "certifier/limits.hpp"
#include "certifier/recognise.hpp"

namespace wai::certifier {
namespace {

constexpr std::string_view cannot_read = "cannot be read";

struct stat status_of(const Path& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) refuse_with_errno(cannot_read);
  return status;
}

struct stat status_of(int descriptor) {
  struct stat status {};
  if (fstat(descriptor, &status) != 0) refuse_with_errno(cannot_read);
  return status;
}

void expect_regular(const struct stat& status) {
  if (S_ISREG(status.st_mode)) return;
  const char* kind = "a device";
  if (S_ISDIR(status.st_mode)) kind = "a folder";
  if (S_ISFIFO(status.st_mode)) kind = "a pipe";
  if (S_ISSOCK(status.st_mode)) kind = "a socket";
  throw Refusal(fmt::format("it is {}; a regular file is needed here", kind));
}

void check_size(std::size_t size) {
  if (size > limits::file_bytes) {
    throw Refusal(fmt::format("it is larger than this program's limit of {} GiB for one file",
                              limits::file_bytes >> 30U));
  }
}

// Looks at the start alone, so that the refusal needs neither the time nor the memory to read it.
void check_json_size(int descriptor, std::size_t size) {
  if (size <= limits::json_bytes) return;
  std::array<std::uint8_t, 256> head{};
  if (pread(descriptor, head.data(), head.size(), 0) > 0 && file_kind(head) == FileKind::json) {
    json::check_size(size);
  }
}

// Gives fewer bytes than asked for only at the end of the file.
std::size_t read_up_to(int descriptor, std::span<std::uint8_t> into) {
  std::size_t done = 0;
  while (done < into.size()) {
    const ssize_t count = ::read(descriptor, into.data() + done, into.size() - done);
    if (count == 0) break;
    if (count > 0) {
      done += static_cast<std::size_t>(count);
    } else if (errno == EAGAIN) {
      pollfd readable{descriptor, POLLIN, 0};
      poll(&readable, 1, -1);
    } else if (errno != EINTR) {
      refuse_with_errno(cannot_read);
    }
  }
  return done;
}

SharedBlob read_whole(int descriptor, Hashing hashing) {
  const auto changed = [] {
    return Refusal("it changed while it was read; run the command again");
  };
  const struct stat before = status_of(descriptor);
  expect_regular(before);
  const auto size = static_cast<std::size_t>(before.st_size);
  check_size(size);
  check_json_size(descriptor, size);
  const auto fill = [&](std::span<std::uint8_t> chunk) {
    if (read_up_to(descriptor, chunk) != chunk.size()) throw changed();
  };
  auto blob = std::make_shared<const Blob>(size, fill, hashing);
  const struct stat after = status_of(descriptor);
  if (after.st_size != before.st_size || after.st_mtim.tv_sec != before.st_mtim.tv_sec ||
      after.st_mtim.tv_nsec != before.st_mtim.tv_nsec) {
    throw changed();
  }
  return blob;
}

SharedBlob read_stream(int descriptor, Hashing hashing) {
  constexpr std::size_t chunk = std::size_t{1} << 16U;
  std::vector<std::uint8_t> bytes;
  for (std::size_t count = chunk; count == chunk;) {
    bytes.resize(bytes.size() + chunk);
    count = read_up_to(descriptor, std::span(bytes).last(chunk));
    bytes.resize(bytes.size() - chunk + count);
    check_size(bytes.size());
  }
  return Blob::copy_of(bytes, hashing);
}

Descriptor open_to_read(const Path& path, int further_flags) {
  Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY | further_flags));
  if (!file.is_open()) refuse_with_errno(cannot_read);
  return file;
}

}  // namespace

SharedBlob read_regular_file(const Path& path, Hashing hashing) try {
  expect_regular(status_of(path));
  // It could have become a pipe since, so do not block, and look again once it is open.
  return read_whole(open_to_read(path, O_NONBLOCK).number(), hashing);
} catch (const Refusal& refusal) {
  throw refusal.in_file(path.string());
}

SharedBlob read_argument(const Path& path, Hashing hashing) try {
  if (path == "-") {
    const bool whole_file =
        S_ISREG(status_of(STDIN_FILENO).st_mode) && lseek(STDIN_FILENO, 0, SEEK_CUR) == 0;
    return (whole_file ? read_whole : read_stream)(STDIN_FILENO, hashing);
  }
  if (S_ISFIFO(status_of(path).st_mode))
    return read_stream(open_to_read(path, 0).number(), hashing);
  return read_regular_file(path, hashing);
} catch (const Refusal& refusal) {
  throw refusal.in_file(argument_name(path));
}

std::string argument_name(const Path& path) {
  return path == "-" ? "standard input" : path.string();
}

SharedBlob ModelFiles::read(const Path& path) try {
  Entry& entry = entry_for(FileIdentity::of(status_of(path)));
  const std::lock_guard lock(entry.reading);
  SharedBlob blob = entry.blob.lock();
  if (!blob) {
    blob = read_regular_file(path, Hashing::while_filling);
    entry.blob = blob;
    keep_recent(blob);
  }
  return blob;
} catch (const Refusal& refusal) {
  throw refusal.in_file(path.string());
}

void ModelFiles::note(const Path& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) == 0) entry_for(FileIdentity::of(status));
}

bool ModelFiles::was_read(const FileIdentity& identity) const {
  const std::lock_guard lock(mutex_);
  return entries_.contains(identity);
}

ModelFiles::Entry& ModelFiles::entry_for(const FileIdentity& identity) {
  const std::lock_guard lock(mutex_);
  return entries_[identity];
}

// A repository's models need not fit in memory together, so only the latest are kept.
void ModelFiles::keep_recent(const SharedBlob& blob) {
  constexpr std::size_t most_kept_bytes = std::size_t{256} << 20U;
  const std::lock_guard lock(mutex_);
  while (recent_bytes_ > most_kept_bytes) {
    recent_bytes_ -= recent_.front()->bytes().size();
    recent_.pop_front();
  }
  recent_.push_back(blob);
  recent_bytes_ += blob->bytes().size();
}

}  // namespace wai::certifier
