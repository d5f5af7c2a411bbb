// Where the paths of a set.json or an index start, and the root that they may not leave.
#pragma once

#include <set>

#include "certifier/model/manifest.hpp"
#include "certifier/system/files.hpp"

namespace wai::certifier {

// What a command line says about the root.
struct RootChoice {
  std::optional<Path> given{};  // by --root
  // The real path of each folder that the command searches.
  std::set<std::string> searched{};

  void add_searched(const Path& folder) { searched.insert(real_path(folder)); }
};

struct Origin {
  std::string file;  // the set.json or index, for messages
  Path folder;       // that its paths start from
  std::string real_folder;
  std::string real_root{};
};

// `real_folder` is the real path of the folder that `file` is named in.
Origin origin_of_set(const Path& file, const Path& real_folder, const Manifest& manifest,
                     const RootChoice& root);
Origin origin_of_index(const Path& file, const RootChoice& root);

// Where the external data of a model is, which must be inside the model's own folder. Throws a
// Refusal, which does not depend on what exists outside that.
Path path_of_external(const Path& model, std::string_view location);

// A manifest whose paths all lead to files under the root. Members and role graphs are opened only
// through one of these.
class ListedSet {
 public:
  // Throws a Refusal, which does not depend on what exists outside the root. `pointer` is the
  // manifest's place in its file. The files that it names become inputs.
  ListedSet(Manifest manifest, Origin origin, std::string pointer, Files& files);

  const Manifest& manifest() const { return manifest_; }
  const std::string& file() const { return origin_.file; }
  const Path& folder() const { return origin_.folder; }
  const std::string& pointer() const { return pointer_; }

 private:
  Manifest manifest_;
  Origin origin_;
  std::string pointer_;
};

}  // namespace wai::certifier
