#include <fmt/format.h>

#include "certifier/bytes/limits.hpp"
#include "certifier/import/onnx/import.hpp"
#include "certifier/import/tflite/import.hpp"
#include "certifier/lower/lower.hpp"
#include "certifier/model/model.hpp"
#include "whg1/expand.hpp"

namespace wai::certifier {
namespace {

using report::CertifiedGraph;

PendingDigest start_digest(const Role& role) {
  if (role.verbatim)
    return std::async(std::launch::deferred, [&role] { return role.verbatim->sha256(); });
  return std::async(launch_for(role.bytes.size()), [&role] { return sha256(role.bytes); });
}

// All but its digest.
CertifiedGraph bounded(const Role& role) {
  const whg1::LoadedGraph loaded = role.load_bytes();
  CertifiedGraph graph{.scalars = loaded.graph.scalars};
  for (const whg1::Input& input : loaded.graph.inputs) {
    const whg1::TensorDecl& tensor = loaded.graph.tensors[input.tensor];
    graph.inputs.push_back({input.tensor, tensor.range, input.max_size, input.kind, tensor.policy});
  }
  try {
    graph.nodes = bounds::bound_graph(loaded);
  } catch (const Refusal& refusal) {
    throw role.locate(refusal);
  }
  for (NodeId id; role.imported && id < role.imported->loaded.graph.nodes.end_id(); ++id.value) {
    const whg1::Node& node = role.imported->loaded.graph.nodes[id];
    graph.sources.insert(graph.sources.end(), expanded_length(node), {id, node.origin});
  }
  return graph;
}

Foreign imported(const Set& set) {
  const File& file = set.members.begin()->second;
  if (file.kind() == FileKind::tflite) return tflite::import_model(file.blob->bytes());
  std::map<std::string_view, Bytes> external;
  for (const auto& [location, blob] : set.external) external.emplace(location, blob->bytes());
  Foreign foreign = onnx::import_model(file.blob->bytes(), external);
  foreign.omissions.notes.emplace_back(only_sums_note);
  return foreign;
}

Role imported_role(const Set& set) try {
  const File& file = set.members.begin()->second;
  const auto foreign = std::make_shared<const Foreign>(imported(set));
  Role role{std::string(foreign->omissions.has_cut() ? partial_role : whole_role),
            file.name,
            expand(foreign->loaded.graph),
            {},
            foreign};
  role.bytes.keep_alive(file.blob);
  for (const auto& [location, blob] : set.external) role.bytes.keep_alive(blob);
  role.bytes.keep_alive(foreign);
  return role;
} catch (const Refusal& refusal) {
  throw refusal.in_file(set.file);
}

std::size_t length_of(const report::Certificate& certificate) {
  std::size_t length = 0;
  write_certificate(certificate, [&](std::string_view part) { length += part.size(); });
  return length;
}

void check_repeated_length(std::size_t length, const Set& set) {
  if (length <= limits::repeated_bytes) return;
  throw Refusal(fmt::format("so many roles name the same file that the certificate would pass this "
                            "program's limit of {} MiB of repeats",
                            limits::repeated_bytes >> 20U))
      .in_file(set.file);
}

}  // namespace

Model::Model(Set lowered)
    : set(std::move(lowered)),
      roles(set.is_foreign ? std::vector{imported_role(set)} : lower(set)) {}

const Omissions& Model::omissions() const {
  static const Omissions none;
  return set.is_foreign ? roles.front().imported->omissions : none;
}

std::vector<std::string> notes_on(const Set& set, std::span<const Role> roles) {
  std::vector<std::string> notes;
  for (const std::string& note : set.notes) notes.push_back(set.file + ": " + note);
  for (const Role& role : roles) {
    for (const std::string& note : role.notes) notes.push_back(role.file + ": " + note);
  }
  return notes;
}

report::Certificate certify(const Model& model, std::string_view digest, Listing listing) {
  // The digests are computed on other threads while the graphs are bounded.
  std::vector<PendingDigest> graph_digests;
  for (const Role& role : model.roles) graph_digests.push_back(start_digest(role));
  // A lowered graph's digest starts late and ends last. Until the members' digests are done, the
  // bounds could only take a core from it.
  if (!model.roles.front().verbatim) SetDigests::of(model.set);

  // A file that many roles name is bounded once, so that a short set.json cannot ask for hours.
  report::Certificate certificate{model.set.capability, model.set.lowering};
  std::vector<std::shared_ptr<CertifiedGraph>> graphs;
  std::map<SharedBlob, std::shared_ptr<CertifiedGraph>> by_file;
  std::size_t repeated = 0;
  for (const Role& role : model.roles) {
    std::shared_ptr<CertifiedGraph>& graph = by_file[role.verbatim];
    const bool is_repeat = graph && role.verbatim;
    if (!is_repeat) graph = std::make_shared<CertifiedGraph>(bounded(role));
    certificate.roles.push_back({role.name, graphs.emplace_back(graph)});
    if (is_repeat) repeated += length_of({.roles = {certificate.roles.back()}}) - length_of({});
    check_repeated_length(repeated, model.set);
  }

  for (std::size_t i = 0; i < graphs.size(); ++i) graphs[i]->digest = graph_digests[i].get();
  const SetDigests digests = SetDigests::of(model.set);
  certificate.set_digest = digests[digests.listing_of(digest).value_or(listing)];
  return certificate;
}

void check_repeats(std::span<const Role> roles, std::size_t most_bytes) {
  std::map<SharedBlob, std::size_t> uses;
  std::size_t repeated = 0;
  for (const Role& role : roles) {
    if (role.verbatim && ++uses[role.verbatim] > limits::free_uses) repeated += role.bytes.size();
    if (repeated <= most_bytes) continue;
    throw Refusal(fmt::format("so many roles name this file that their graphs pass this program's "
                              "limit of {} MiB of repeats; name the file itself as the model",
                              most_bytes >> 20U))
        .in_file(role.file);
  }
}

}  // namespace wai::certifier
