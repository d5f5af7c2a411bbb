// model/ leads from a set in memory to its certificate; start at certify.cpp. manifest.hpp reads
// the set.json that says which files make a set, and lone_file.cpp makes a set of a file that has
// none. omissions.hpp words what a foreign model's graph leaves out.
#pragma once

#include "certifier/set/set.hpp"
#include "report/certificate.hpp"

namespace wai::certifier {

// Everything here throws a Refusal that names the file.

struct Model {
  // Lowers the set, or imports it.
  explicit Model(Set lowered);

  Set set;
  std::vector<Role> roles;

  // Empty unless it is foreign.
  const Omissions& omissions() const;
};

// On the ignored members of the files of a set that has these roles. Each names its file.
std::vector<std::string> notes_on(const Set& set, std::span<const Role> roles);

// The certificate carries `digest` if either listing gives it, and else the digest in `listing`.
report::Certificate certify(const Model& model, std::string_view digest = "",
                            Listing listing = Listing::space);

// Many roles can name one large file, and so ask a command that takes each role on its own for far
// more work than the set has bytes. Refuses past `most_bytes` of such repeats.
void check_repeats(std::span<const Role> roles, std::size_t most_bytes);

// Gives the file at a location that a model names, or throws a Refusal.
using ReadExternal = std::function<SharedBlob(std::string_view location)>;
[[noreturn]] SharedBlob refuse_external(std::string_view location);

// The set that a bare graph, a foreign model or the one member of a lowering stands for. The file
// is recognised().
Set set_of_lone_file(File file, const std::optional<std::string>& capability = {},
                     const ReadExternal& read_external = refuse_external);

}  // namespace wai::certifier
