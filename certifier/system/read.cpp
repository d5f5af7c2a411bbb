#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>

#include "certifier/bytes/limits.hpp"
#include "certifier/json/syntax.hpp"
#include "certifier/system/descriptor.hpp"
#include "certifier/system/platform.hpp"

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
  if (pread(descriptor, head.data(), head.size(), 0) > 0 && kind_of(head) == FileKind::json) {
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

Descriptor open_regular(const Path& path) {
  expect_regular(status_of(path));
  // It could have become a pipe since, so do not block, and look again once it is open.
  Descriptor file = open_to_read(path, O_NONBLOCK);
  expect_regular(status_of(file.number()));
  return file;
}

}  // namespace

SharedBlob read_whole(int descriptor, Hashing hashing) {
  const auto changed = [] {
    return Refusal("it changed while it was read; run the command again");
  };
  const struct stat before = status_of(descriptor);

  const auto size = static_cast<std::size_t>(before.st_size);
  check_size(size);
  check_json_size(descriptor, size);
  const auto fill = [&](std::span<std::uint8_t> chunk) {
    if (read_up_to(descriptor, chunk) != chunk.size()) throw changed();
  };
  auto blob = std::make_shared<const Blob>(size, fill, hashing);
  const struct stat after = status_of(descriptor);
  if (after.st_size != before.st_size || modification_time(after) != modification_time(before)) {
    throw changed();
  }
  return blob;
}

std::optional<FileIdentity> identity_of(const Path& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 ? std::optional(identity_in(status)) : std::nullopt;
}

bool is_there(const Path& path) {
  std::error_code error;
  return exists(symlink_status(path, error));
}

Path real_path(const Path& path) {
  std::error_code error;
  const Path real = weakly_canonical(absolute(path.empty() ? "." : path, error), error);
  return error ? path : real;
}

Path absolute_path(const Path& path) {
  const Path normal = (real_path("") / path).lexically_normal();
  return normal.has_filename() ? normal : normal.parent_path();
}

bool is_under(std::string_view path, std::string_view folder) {
  if (folder.ends_with('/')) folder.remove_suffix(1);
  return path.starts_with(folder) && (path.size() == folder.size() || path[folder.size()] == '/');
}

std::string shown_path(const Path& place) { return place.lexically_proximate(real_path("")); }

std::string argument_name(const Path& path) {
  return path == "-" ? "standard input" : path.string();
}

File Files::read_argument(const Path& path, Hashing hashing) try {
  if (path == "-") return {argument_name(path), read_input(STDIN_FILENO, Input::other, hashing)};
  const Descriptor file =
      S_ISFIFO(status_of(path).st_mode) ? open_to_read(path, 0) : open_regular(path);
  return {path.string(), read_input(file.number(), Input::other, hashing)};
} catch (const Refusal& refusal) {
  throw refusal.in_file(argument_name(path));
}

File Files::read(const Path& path) {
  File file = peek(path);
  protect(path, Input::other);
  return file;
}

File Files::read_model(const Path& path) try {
  const FileIdentity identity = identity_in(status_of(path));
  SharedRead& shared = [&]() -> SharedRead& {
    const std::lock_guard lock(mutex_);
    return models_[identity];
  }();
  const std::lock_guard lock(shared.reading);
  SharedBlob blob = shared.blob.lock();
  if (!blob) {
    shared.blob = blob =
        read_input(open_regular(path).number(), Input::model, Hashing::while_filling);
    keep_recent(blob);
  }
  return {path.string(), blob};
} catch (const Refusal& refusal) {
  throw refusal.in_file(path.string());
}

std::string Files::peek_at_start(const Path& path) try {
  std::string start(4096, '\0');
  start.resize(read_up_to(open_regular(path).number(),
                          {reinterpret_cast<std::uint8_t*>(start.data()), start.size()}));
  return start;
} catch (const Refusal&) {
  return "";
}

File Files::peek(const Path& path) try {
  return {path.string(), read_whole(open_regular(path).number())};
} catch (const Refusal& refusal) {
  throw refusal.in_file(path.string());
}

SharedBlob Files::read_input(int descriptor, Input input, Hashing hashing) {
  const struct stat status = status_of(descriptor);
  if (S_ISREG(status.st_mode)) protect(identity_in(status), input);
  const bool is_whole_file = S_ISREG(status.st_mode) && lseek(descriptor, 0, SEEK_CUR) == 0;
  return is_whole_file ? read_whole(descriptor, hashing) : read_stream(descriptor, hashing);
}

void Files::protect(const Path& path, Input input) {
  struct stat status {};
  if (stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode))
    protect(identity_in(status), input);
}

void Files::protect(FileIdentity identity, Input input) {
  const std::lock_guard lock(mutex_);
  inputs_[identity] = std::max(inputs_[identity], input);
}

std::optional<Files::Input> Files::input_at(FileIdentity identity) const {
  const std::lock_guard lock(mutex_);
  const auto found = inputs_.find(identity);
  return found == inputs_.end() ? std::nullopt : std::optional(found->second);
}

// A repository's models need not fit in memory together, so only the latest are kept.
void Files::keep_recent(const SharedBlob& blob) {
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
