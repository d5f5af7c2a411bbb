// What one file is to a check. Most files of a repository are nothing to it.
#pragma once

#include "certifier/check/search.hpp"
#include "certifier/json/document.hpp"

namespace wai::certifier {

enum class Content : std::uint8_t {
  foreign,
  unknown,  // named by the user, and not recognised
  certificate,
  graph,
  int_synth,
  network,  // a WHM1, WAM1 or WMB1 file
  set,
  index,
};

inline bool describes_sets(Content content) {
  return content == Content::set || content == Content::index;
}

struct Identified {
  Content content = Content::foreign;
  std::optional<Refusal> damage{};
  // What had to be read anyway, and cannot or need not be read again.
  SharedBlob blob{};
  std::shared_ptr<const json::Document> document{};  // of a set or an index
};

// What a file of this name must be, so that damage cannot hide it; else foreign.
Content content_by_name(std::string_view name);

// A certificate or a graph that is known by its name is not read yet.
Identified identify(const Location& file);

// For a file whose name says what it must be, and whose content says otherwise.
[[noreturn]] void refuse_as_misnamed(Content wanted, Bytes file);

std::optional<FileIdentity> identity_of(const Path& path);

}  // namespace wai::certifier
