// From what the user names on the command line to a set in memory.
#pragma once

#include "certifier/files/read.hpp"
#include "certifier/manifest.hpp"
#include "certifier/recognise.hpp"
#include "certifier/set.hpp"

namespace wai::certifier {

// A file that the user named, read once, and parsed if it is JSON.
struct NamedFile {
  Path path;
  std::string name;  // for messages
  SharedBlob blob;
  std::shared_ptr<const json::Document> document;

  bool is(JsonKind kind) const { return document && json_kind(document->root()) == kind; }
};

struct Model {
  Set set;
  Manifest manifest;  // with no claims for a bare graph or a lone member
  Path folder;        // that the manifest's paths start from
};

// Each throws a Refusal that names the file.

// A folder stands for the set.json in it, and "-" for standard input.
NamedFile read_named_file(const Path& argument, ModelFiles& files);

// A set.json, a bare graph, or the lone member of a one-member lowering, which needs `capability`.
Model open_model(const NamedFile& file, const std::optional<std::string>& capability,
                 ModelFiles& files);

// Reads the members of a manifest that stands in the file called `name`.
Model open_manifest(Manifest manifest, const std::string& name, const Path& folder,
                    ModelFiles& files);

// The folder that a lone set.json's paths start from.
Path folder_of_manifest(const Path& file, const Manifest& manifest);

}  // namespace wai::certifier
