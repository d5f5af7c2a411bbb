#include "certifier/files/write.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>

#include <optional>
#include <random>

namespace wai::certifier {
namespace {

constexpr std::string_view cannot_write = "cannot be written";
constexpr mode_t new_file_mode = 0666;
constexpr mode_t new_folder_mode = 0777;

void check(bool succeeded) {
  if (!succeeded) refuse_with_errno(cannot_write);
}

Descriptor opened(int number) {
  check(number >= 0);
  return Descriptor(number);
}

void write_all(int descriptor, const whg1::Pieces& content) {
  for (Bytes rest : content.spans()) {
    while (!rest.empty()) {
      const ssize_t count = ::write(descriptor, rest.data(), rest.size());
      if (count >= 0) {
        rest = rest.subspan(static_cast<std::size_t>(count));
      } else if (errno == EAGAIN) {
        pollfd writable{descriptor, POLLOUT, 0};
        poll(&writable, 1, -1);
      } else {
        check(errno == EINTR);
      }
    }
  }
}

void fill(const Descriptor& file, const whg1::Pieces& content, std::optional<mode_t> mode) {
  if (mode) fchmod(file.number(), *mode);
  write_all(file.number(), content);
  check(fsync(file.number()) == 0 || errno == EINVAL);
}

// Fills a file that has no name until it is whole, so that even a kill leaves nothing behind.
// Gives false where the system cannot do that.
bool create_unnamed_first([[maybe_unused]] int folder, [[maybe_unused]] const std::string& name,
                          [[maybe_unused]] const whg1::Pieces& content,
                          [[maybe_unused]] std::optional<mode_t> mode) {
#ifdef O_TMPFILE
  const Descriptor file(openat(folder, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, new_file_mode));
  if (!file.is_open()) return false;
  fill(file, content, mode);
  const std::string handle = fmt::format("/proc/self/fd/{}", file.number());
  return linkat(AT_FDCWD, handle.c_str(), folder, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
#else
  return false;
#endif
}

void replace(const Descriptor& folder, const Path& name, const whg1::Pieces& content,
             const ModelFiles& inputs) {
  const int at = folder.number();
  std::optional<mode_t> mode;
  if (struct stat old{}; fstatat(at, name.c_str(), &old, AT_SYMLINK_NOFOLLOW) == 0) {
    if (!S_ISREG(old.st_mode)) throw Refusal("cannot be written: it is a link or no regular file");
    if (inputs.was_read(FileIdentity::of(old))) {
      throw Refusal("is not written over, because it is part of the model; choose another name");
    }
    mode = old.st_mode & new_folder_mode;
  }
  const std::string temporary =
      fmt::format(".wai-certify-{}-{:08x}", getpid(), std::random_device()());
  try {
    if (!create_unnamed_first(at, temporary, content, mode)) {
      constexpr int flags = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC;
      fill(opened(openat(at, temporary.c_str(), flags, new_file_mode)), content, mode);
    }
    check(renameat(at, temporary.c_str(), at, name.c_str()) == 0);
  } catch (...) {
    unlinkat(at, temporary.c_str(), 0);
    throw;
  }
}

Descriptor open_folder(const Path& path) {
  return opened(open(path.empty() ? "." : path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
}

Descriptor enter(const Descriptor& folder, const Path& name) {
  check(mkdirat(folder.number(), name.c_str(), new_folder_mode) == 0 || errno == EEXIST);
  const int inner =
      openat(folder.number(), name.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  if (inner < 0 && (errno == ELOOP || errno == ENOTDIR)) {
    throw Refusal(fmt::format("cannot be written: {} is a link or no folder", name.string()));
  }
  return opened(inner);
}

// The file that a chain of links ends in, which need not exist yet.
Path link_target(Path path) {
  constexpr int most_links = 40;
  std::error_code error;
  for (int i = 0; i < most_links && is_symlink(path, error); ++i) {
    path = path.parent_path() / read_symlink(path, error);
  }
  return path;
}

}  // namespace

void write_standard_output(std::string_view text) try {
  write_all(STDOUT_FILENO, whg1::Pieces(bytes_of(text)));
} catch (const Refusal& refusal) {
  throw refusal.in_file("standard output");
}

void write_file(const Path& path, const whg1::Pieces& content, const ModelFiles& inputs) try {
  // Renaming onto the file behind this name would cut it off from the shell's redirection.
  if (path == "/dev/stdout") return write_all(STDOUT_FILENO, content);
  if (struct stat status{}; stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode)) {
    return write_all(opened(open(path.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY)).number(), content);
  }
  const Path target = link_target(path);
  replace(open_folder(target.parent_path()), target.filename(), content, inputs);
} catch (const Refusal& refusal) {
  throw refusal.in_file(path.string());
}

void check_stays_inside(const Path& folder, const Path& relative) {
  if (relative.has_root_path() || std::ranges::count(relative, Path("..")) != 0) {
    throw Refusal(fmt::format("{} is not written, because it could lead out of this folder",
                              relative.string()))
        .in_file(folder.empty() ? "." : folder.string());
  }
}

void write_inside(const Path& folder, const Path& relative, const whg1::Pieces& content,
                  const ModelFiles& inputs) try {
  check_stays_inside(folder, relative);
  std::error_code ignored;  // opening the folder reports it
  create_directories(folder, ignored);
  Descriptor at = open_folder(folder);
  for (const Path& part : relative.parent_path()) at = enter(at, part);
  replace(at, relative.filename(), content, inputs);
} catch (const Refusal& refusal) {
  throw refusal.in_file((folder / relative).string());
}

}  // namespace wai::certifier
