// What one file is to a check. Most files of a repository are nothing to it.
#pragma once

#include "certifier/disk/walk.hpp"

namespace wai::certifier {

// Why a file is looked at.
enum class Scope : std::uint8_t {
  beside,    // it may be the partner of a named file in its folder
  below,     // it may be the certificate of an entry of a named index
  searched,  // it is in a named folder
  required,  // the policy matches it too
  named,
};

// A pipe has no name, and is in a folder of its own.
struct FoundFile : FoundPath {
  std::size_t argument = 0;  // the position of the PATH that led to it
  Scope scope = Scope::named;

  bool is_judged() const { return scope >= Scope::searched; }
  // Someone says that it is ours.
  bool is_singled_out() const { return scope >= Scope::required; }
};

inline bool describes_sets(FileKind kind) {
  return kind == FileKind::set || kind == FileKind::index;
}

struct Identified {
  FileKind kind = FileKind::other;
  std::optional<Refusal> refusal{};
  File file{};  // what had to be read anyway, and cannot or need not be read again

  // The kind of a foreign model that was not named. Only a certificate can make it a model.
  std::optional<FileKind> may_be_partner{};
  // An index.json that only its name speaks for. It counts if anything of ours is in or below its
  // folder.
  bool may_be_another_tools = false;

  bool is_unrelated() const { return kind == FileKind::other && !refusal; }
};

// What a file of this name is taken for, so that damage cannot hide it; else `other`.
FileKind kind_by_name(std::string_view name);

// A certificate or a graph that is known by its name is not read yet.
Identified identify(const FoundFile& found, Files& files);

// The file, recognised. Throws a Refusal if its content is not what its name says that it must be.
File recognised_as(FileKind wanted, File file);

}  // namespace wai::certifier
