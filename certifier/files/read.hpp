// Reading files. Each function throws a Refusal that names the file.
#pragma once

#include <deque>
#include <map>
#include <mutex>

#include "certifier/blob.hpp"
#include "certifier/files/descriptor.hpp"

namespace wai::certifier {

// A file that another file, or a folder search, names: anything but a regular file is refused
// without being opened.
SharedBlob read_regular_file(const Path& path, Hashing hashing = Hashing::on_demand);

// A file that the user names. It may be a pipe, and "-" is standard input.
SharedBlob read_argument(const Path& path, Hashing hashing = Hashing::on_demand);

// How messages call the file that the user named.
std::string argument_name(const Path& path);

// Reads the files of models, so that one that is named many times is read and hashed once, and so
// that a command can avoid writing over them. Safe to share between threads.
class ModelFiles {
 public:
  SharedBlob read(const Path& path);
  // Notes a file that was read some other way.
  void note(const Path& path);
  bool was_read(const FileIdentity& identity) const;

 private:
  struct Entry {
    std::mutex reading;
    std::weak_ptr<const Blob> blob;
  };

  Entry& entry_for(const FileIdentity& identity);
  void keep_recent(const SharedBlob& blob);

  mutable std::mutex mutex_;
  std::map<FileIdentity, Entry> entries_;
  std::deque<SharedBlob> recent_;
  std::size_t recent_bytes_ = 0;
};

}  // namespace wai::certifier
