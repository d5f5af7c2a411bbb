// What one file is to a check. Most files of a repository are nothing to it.
#pragma once

#include "certifier/disk/walk.hpp"

namespace wai::certifier {

// Why a file is looked at.
enum class Scope : std::uint8_t {
  beside,    // it may be the partner of a named file in its folder
  below,     // it may be the certificate of an entry of a named index
  searched,  // it is in a named folder
  named,
};

// A pipe has no name, and is in a folder of its own.
struct FoundFile : FoundPath {
  std::size_t argument = 0;  // the position of the PATH that led to it
  Scope scope = Scope::named;

  bool is_judged() const { return scope >= Scope::searched; }
};

inline bool describes_sets(FileKind kind) {
  return kind == FileKind::set || kind == FileKind::index;
}

struct Identified {
  FileKind kind = FileKind::other;
  std::optional<Refusal> refusal{};
  File file{};  // what had to be read anyway, and cannot or need not be read again

  // A .tflite file that was not named. Only a certificate can make it a model.
  bool may_be_partner = false;

  bool is_unrelated() const { return kind == FileKind::other && !refusal; }
};

// What a file of this name must be, so that damage cannot hide it; else `other`.
FileKind kind_by_name(std::string_view name);

// A certificate or a graph that is known by its name is not read yet.
Identified identify(const FoundFile& found, Files& files);

// The file, recognised. Throws a Refusal if its content is not what its name says that it must be.
File recognised_as(FileKind wanted, File file);

}  // namespace wai::certifier
