// system/ has all that touches the machine: files here, cores and the environment in
// platform.hpp, and Git in git.hpp. A command reads and writes through one Files object. That
// object knows what was read, so it refuses to write over an input without any caller having to
// ask. Start here.
#pragma once

#include <sys/types.h>

#include <deque>
#include <filesystem>

#include "certifier/set/kinds.hpp"

namespace wai::certifier {

using Path = std::filesystem::path;

// The same for every name and link of one file.
using FileIdentity = std::pair<dev_t, ino_t>;

std::optional<FileIdentity> identity_of(const Path& path);
// A dangling link counts.
bool is_there(const Path& path);
// Absolute, and with no link in the part that exists. An empty path is the working folder.
Path real_path(const Path& path);
// The links on the way to a file are followed, and one that is the file itself is not.
inline Path real_place(const Path& file) { return real_path(file.parent_path()) / file.filename(); }
// Absolute, and by its names alone: with no ".", ".." or final '/'.
Path absolute_path(const Path& path);
// Whether it is that folder or lies below it, by their names alone.
bool is_under(std::string_view path, std::string_view folder);
// An absolute path as messages have it: from the working folder.
std::string shown_path(const Path& place);
// How messages call a file that the user named.
std::string argument_name(const Path& path);

// Refuses a path, taken from some file's content, that could lead out of a folder.
void check_stays_inside(const Path& folder, const Path& relative);

// A file has such a name until it is whole. Only a kill can leave one behind.
constexpr std::string_view temporary_prefix = ".wai-certify-";

Content content_of(std::string_view text);
Content content_of(const whg1::Pieces& pieces);

// Safe to share between threads. Each function throws a Refusal that names the file.
class Files {
 public:
  // Only an update may replace an input, and not even that may replace a model's own file.
  enum class Input : std::uint8_t { other, model };
  enum class MayReplace : std::uint8_t { nothing, no_input, no_model };
  enum class Written : std::uint8_t { created, replaced, same_already, name_taken };

  // A file that the user names. It may be a pipe, and "-" is standard input.
  File read_argument(const Path& path, Hashing hashing = Hashing::on_demand);
  // A file that another file, or a folder search, names. Anything but a regular file is refused
  // without being opened.
  File read(const Path& path);
  // The same for a model's file, which is read and hashed once however often it is named.
  File read_model(const Path& path);

  // These two only find out whether a file is an input, and do not make it one.
  // Empty for anything but a regular file that can be read.
  static std::string peek_at_start(const Path& path);
  static File peek(const Path& path);

  // Makes a file an input although it is not read.
  void protect(const Path& path, Input input);

  // Writes a file that the user named, whole or not at all; "-" is standard output. Links are
  // followed. A device, a pipe or a stream that is open already is written into.
  void write(const Path& path, const Content& content) const;
  // Writes `relative`, which may come from some file's content, below a folder that the user
  // named. It makes missing folders and follows no link below `folder`.
  Written write_inside(const Path& folder, const Path& relative, const Content& content,
                       MayReplace may_replace = MayReplace::no_input);
  // Writes all of these below a folder that the user named, or none of them. What else the folder
  // holds stays. They get their names in this order, once all are on the disk.
  using FolderContent = std::vector<std::pair<std::string, SharedBlob>>;
  void write_folder(const Path& folder, const FolderContent& content) const;
  // False if the file stays, as a model's does.
  bool remove(const Path& path) const;
  // The same for a temporary file. It stays if someone else named it so, or is still writing it.
  bool remove_temporary(const Path& path) const;
  // Gives a file a name that is free.
  static void rename(const Path& from, const Path& to);

 private:
  struct SharedRead {
    std::mutex reading;
    std::weak_ptr<const Blob> blob;
  };

  SharedBlob read_input(int descriptor, Input input, Hashing hashing);
  void protect(FileIdentity identity, Input input);
  std::optional<Input> input_at(FileIdentity identity) const;
  void refuse_if_input(FileIdentity identity, MayReplace may_replace) const;
  void keep_recent(const SharedBlob& blob);

  mutable std::mutex mutex_;
  std::map<FileIdentity, Input> inputs_;
  std::map<FileIdentity, SharedRead> models_;
  std::deque<SharedBlob> recent_;
  std::size_t recent_bytes_ = 0;
};

}  // namespace wai::certifier
