#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/file.h>

#include <optional>
#include <random>

#include "certifier/system/descriptor.hpp"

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

void write_all(int descriptor, const Content& content) {
  content([&](std::string_view rest) {
    while (!rest.empty()) {
      const ssize_t count = ::write(descriptor, rest.data(), rest.size());
      if (count >= 0) {
        rest.remove_prefix(static_cast<std::size_t>(count));
      } else if (errno == EAGAIN) {
        pollfd writable{descriptor, POLLOUT, 0};
        poll(&writable, 1, -1);
      } else {
        check(errno == EINTR);
      }
    }
  });
}

std::string temporary_name() {
  return fmt::format("{}{}-{:08x}", temporary_prefix, getpid(), std::random_device()());
}

// A file in a folder that is held open, so that no link can be put in its way later.
struct Entry {
  Descriptor folder;
  Path name;

  std::optional<struct stat> status() const {
    struct stat old {};
    return fstatat(folder.number(), name.c_str(), &old, AT_SYMLINK_NOFOLLOW) == 0
               ? std::optional(old)
               : std::nullopt;
  }

  Descriptor open(const Path& file, int flags) const {
    return Descriptor(openat(folder.number(), file.c_str(), flags | O_CLOEXEC, new_file_mode));
  }

  bool holds(const Content& content) const {
    const std::optional<struct stat> old = status();
    if (!old || !S_ISREG(old->st_mode)) return false;
    const Descriptor file = open(name, O_RDONLY | O_NONBLOCK);
    std::string stored(std::size_t{1} << 16U, '\0');
    bool is_same = file.is_open();
    content([&](std::string_view rest) {
      while (is_same && !rest.empty()) {
        const ssize_t count =
            ::read(file.number(), stored.data(), std::min(stored.size(), rest.size()));
        is_same = count > 0 && rest.starts_with({stored.data(), static_cast<std::size_t>(count)});
        if (is_same) rest.remove_prefix(static_cast<std::size_t>(count));
      }
    });
    return is_same && ::read(file.number(), stored.data(), 1) == 0;
  }

  // The file gets its name only when it is whole and on the disk. With `if_new`, gives false if
  // another process has taken the name meanwhile.
  bool put(const Content& content, bool if_new = false) const {
    const std::optional<struct stat> old = status();
    if (old && !S_ISREG(old->st_mode))
      throw Refusal("cannot be written: it is a link or no regular file");
    const std::string temporary = temporary_name();
    constexpr int create = O_WRONLY | O_CREAT | O_EXCL;
    const Descriptor file = open(temporary, create);
    check(file.is_open());
    flock(file.number(), LOCK_EX);  // for remove_temporary()
    try {
      if (old) fchmod(file.number(), old->st_mode & new_folder_mode);
      write_all(file.number(), content);
      check(fsync(file.number()) == 0 || errno == EINVAL);
      if (!if_new || open(name, create).is_open()) {
        check(renameat(folder.number(), temporary.c_str(), folder.number(), name.c_str()) == 0);
        return true;
      }
      check(errno == EEXIST);
    } catch (...) {
      unlinkat(folder.number(), temporary.c_str(), 0);
      throw;
    }
    unlinkat(folder.number(), temporary.c_str(), 0);
    return false;
  }
};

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

// The descriptor with which this process has the file open for writing, if it has.
std::optional<int> open_stream_of(FileIdentity identity) {
  std::vector<int> numbers{STDOUT_FILENO, STDERR_FILENO};
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator("/dev/fd", error))
    numbers.push_back(std::stoi(entry.path().filename().string()));
  for (const int number : numbers) {
    struct stat status {};
    if (fstat(number, &status) == 0 && identity_in(status) == identity &&
        (fcntl(number, F_GETFL) & O_ACCMODE) != O_RDONLY)
      return number;
  }
  return std::nullopt;
}

// The file that a chain of links ends in, which need not exist yet. Nothing if the chain passes
// through a descriptor, such as /proc/1/fd/1, and so ends in someone's open stream.
std::optional<Path> link_target(Path path) {
  constexpr int most_links = 40;
  std::error_code error;
  for (int i = 0; i < most_links && is_symlink(path, error); ++i) {
    if (real_path(path.parent_path()).string().starts_with("/proc/")) return std::nullopt;
    path = path.parent_path() / read_symlink(path, error);
  }
  return path;
}

}  // namespace

Content content_of(std::string_view text) {
  return [text](const Sink& sink) { sink(text); };
}

Content content_of(const whg1::Pieces& pieces) {
  return [&pieces](const Sink& sink) {
    for (const Bytes span : pieces.spans()) sink(text_of(span));
  };
}

void Files::refuse_if_input(FileIdentity identity, MayReplace may_replace) const {
  const std::optional<Input> input = input_at(identity);
  if (input == Input::model || (input && may_replace != MayReplace::no_model)) {
    throw Refusal(
        "is not written over, because this command reads or writes it too; choose another name");
  }
}

void Files::write(const Path& path, const Content& content) const try {
  struct stat status {};
  const bool exists =
      (path == "-" ? fstat(STDOUT_FILENO, &status) : stat(path.c_str(), &status)) == 0;
  if (exists) refuse_if_input(identity_in(status), MayReplace::no_input);
  if (path == "-") return write_all(STDOUT_FILENO, content);
  // Renaming onto the file behind a stream would cut it off from the shell's redirection.
  if (const auto stream = exists ? open_stream_of(identity_in(status)) : std::nullopt)
    return write_all(*stream, content);
  const std::optional<Path> target = link_target(path);
  if (!target || (exists && !S_ISREG(status.st_mode))) {
    return write_all(
        opened(open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY)).number(), content);
  }
  Entry{open_folder(target->parent_path()), target->filename()}.put(content);
} catch (const Refusal& refusal) {
  throw refusal.in_file(path == "-" ? "standard output" : path.string());
}

void check_stays_inside(const Path& folder, const Path& relative) {
  if (relative.has_root_path() || std::ranges::count(relative, Path("..")) != 0) {
    throw Refusal(fmt::format("{} is not written, because it could lead out of this folder",
                              relative.string()))
        .in_file(folder.empty() ? "." : folder.string());
  }
}

Files::Written Files::write_inside(const Path& folder, const Path& relative, const Content& content,
                                   MayReplace may_replace) try {
  check_stays_inside(folder, relative);
  std::error_code ignored;  // opening the folder reports it
  create_directories(folder, ignored);
  Entry entry{open_folder(folder), relative.filename()};
  for (const Path& part : relative.parent_path()) entry.folder = enter(entry.folder, part);

  const std::optional<struct stat> old = entry.status();
  const bool is_same = entry.holds(content);
  if (!is_same) {
    if (old && S_ISREG(old->st_mode) && may_replace == MayReplace::nothing)
      return Written::name_taken;
    if (old) refuse_if_input(identity_in(*old), may_replace);
    if (!entry.put(content, may_replace == MayReplace::nothing)) return Written::name_taken;
  }
  // So that the command's report cannot replace it in turn.
  protect(folder / relative, Input::other);
  return is_same ? Written::same_already : (old ? Written::replaced : Written::created);
} catch (const Refusal& refusal) {
  throw refusal.in_file((folder / relative).string());
}

void Files::write_folder(const Path& folder, const FolderContent& content) const {
  const Path real = absolute_path(real_path(folder));
  const bool is_new = !is_there(real);
  for (const auto& [relative, blob] : content) {
    check_stays_inside(folder, relative);
    try {
      std::error_code error;
      Path above = (real / relative).parent_path();
      while (!is_there(above)) above = above.parent_path();
      if (!is_directory(above, error))
        throw Refusal(fmt::format("cannot be written: {} is no folder", shown_path(above)));
      check(access(above.c_str(), W_OK) == 0);
      if (const auto old = identity_of(real / relative))
        refuse_if_input(*old, MayReplace::no_input);
      if (real_path(real / relative) != absolute_path(real / relative) ||
          (is_there(real / relative) && !is_regular_file(real / relative, error)))
        throw Refusal("cannot be written: it is a link or no regular file");
    } catch (const Refusal& refusal) {
      throw refusal.in_file((folder / relative).string());
    }
  }

  const Path staged = (is_new ? real.parent_path() : real) / temporary_name();
  std::error_code ignored;
  try {
    check(mkdir(staged.c_str(), new_folder_mode) == 0);
    for (const auto& [relative, blob] : content) {
      create_directories((staged / relative).parent_path(), ignored);
      write_all(opened(open((staged / relative).c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                            new_file_mode))
                    .number(),
                content_of(blob->text()));
    }
    // Afterwards, so that the disk can take them together.
    for (const auto& [relative, blob] : content)
      check(fsync(opened(open((staged / relative).c_str(), O_RDONLY | O_CLOEXEC)).number()) == 0 ||
            errno == EINVAL);
    if (is_new) return rename(staged, real);
    for (const auto& [relative, blob] : content) {
      create_directories((real / relative).parent_path(), ignored);
      rename(staged / relative, real / relative);
    }
  } catch (const Refusal& refusal) {
    remove_all(staged, ignored);
    throw Refusal(refusal.reason).in_file(folder.string());
  }
  remove_all(staged, ignored);
}

bool Files::remove(const Path& path) const {
  const std::optional<FileIdentity> identity = identity_of(path);
  std::error_code error;
  return identity && input_at(*identity) != Input::model && std::filesystem::remove(path, error);
}

bool Files::remove_temporary(const Path& path) const {
  // A process's number, and a random one.
  const std::string own = path.filename().string().substr(temporary_prefix.size());
  if (own.find_first_not_of("0123456789abcdef-") != std::string::npos ||
      own.find_first_of("0123456789") == std::string::npos)
    return false;
  const Descriptor file(open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  return file.is_open() && flock(file.number(), LOCK_EX | LOCK_NB) == 0 && remove(path);
}

void Files::rename(const Path& from, const Path& to) try {
  check(::rename(from.c_str(), to.c_str()) == 0);
} catch (const Refusal& refusal) {
  throw refusal.in_file(to.string());
}

}  // namespace wai::certifier
