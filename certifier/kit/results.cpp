#include "certifier/kit/results.hpp"

#include <fmt/format.h>

#include "certifier/model/manifest.hpp"
#include "report/printable.hpp"

namespace wai::kit {
namespace {

// A manifest may be a stranger's.
std::string path_in(const json::Value& value) {
  std::string path = certifier::read_path(value);
  if (path.starts_with('/') || ('/' + path + '/').find("/../") != std::string::npos)
    value.refuse("this path could lead out of the folder");
  return path;
}

class ResultReader {
 public:
  ResultReader(const Simulator& simulator, const Folder& kit, const Folder& results)
      : simulator_(simulator), types_(simulator), kit_(kit), results_(results) {}

  // The vector's outputs count as missing until they are found.
  void add_vector(const json::Value& entry, Results& all) const {
    if (all.sequences.empty() || !simulator_.has_state() || entry.at("reset").boolean())
      all.sequences.emplace_back();
    TestedVector vector{path_in(entry.at("name"))};
    for (const json::Value path : paths_in(entry.at("outputs"), types_.outputs.size()))
      vector.missing.push_back(path_in(path));
    all.sequences.back().vectors.push_back(std::move(vector));
    all.sequences.back().decodes.push_back(request_of(entry));
  }

  // Gives the bits of each node's widest partial sum.
  Table<NodeId, Bits> add_results(TestedSequence& sequence) const {
    Recording recording;
    try {
      recording = simulator_.record(sequence.decodes);
    } catch (const Refusal& refusal) {
      throw refusal
          .within("the model refuses the inputs of " +
                  report::shortened(sequence.vectors.front().name))
          .in_file(kit_.name);
    }
    Table<NodeId, Bits> bits(simulator_.graph().nodes.size());
    for (std::size_t d = 0; d < recording.size(); ++d) {
      add_results(recording[d], sequence.vectors[d]);
      for (NodeId id; id < bits.end_id(); ++id.value) {
        std::int64_t widest = 0;
        for (const NodeRecord::Element& element : recording[d].nodes[id].elements)
          widest = std::max(widest, element.widest_sum);
        bits[id] = std::max(bits[id], bounds::Number(widest).bits());
      }
    }
    return bits;
  }

 private:
  static std::vector<json::Value> paths_in(const json::Value& list, std::size_t count) {
    if (list.items().count() != count)
      list.refuse(fmt::format("the model needs {} here", report::counted(count, "path")));
    return list.items().list();
  }

  whg1::Request request_of(const json::Value& entry) const {
    const auto shapes =
        simulator_.role().imported ? certifier::Shapes::any : certifier::Shapes::of_graph;
    certifier::Decode decode;
    for (const json::Value value : entry.at("scalars").items())
      decode.scalars.add(value.integer_or_digits());
    for (const json::Value path : paths_in(entry.at("inputs"), types_.inputs.size())) {
      const std::optional<certifier::File> file = kit_.find(path_in(path));
      if (!file)
        path.refuse("the kit has no such file; copy the whole folder that `vectors` wrote");

      if (file->kind() != certifier::FileKind::npy)
        throw Refusal("it is no NumPy .npy file").in_file(file->name);
      append(decode.inputs, read_run_input({&*file, 1}, {}, shapes).decodes.front().inputs);
    }
    try {
      return simulator_.runner().request_for(decode);
    } catch (const Refusal& refusal) {
      entry.refuse(refusal.detail());
    }
  }

  // A board may have written over one file of a copy of the kit, so a wrong one goes first.
  bool add_result(const std::string& stem, Result result, certifier::ElementType type,
                  TestedVector& vector) const {
    bool is_found = false;
    for (const char* suffix : {".npy", ".bin"}) {
      const std::optional<certifier::File> file = results_.find(stem + suffix);
      if (!file) continue;
      certifier::GivenArray given = read_given(*file, result.right, type);
      if (!is_found || !result.differs()) result.given = std::move(given);
      is_found = true;
    }
    if (is_found) vector.results.push_back(std::move(result));
    return is_found;
  }

  void add_results(DecodeRecord& right, TestedVector& vector) const {
    const std::vector<std::string> paths = std::exchange(vector.missing, {});
    for (std::size_t k = 0; k < paths.size(); ++k) {
      const std::string stem =
          paths[k].ends_with(".npy") ? paths[k].substr(0, paths[k].rfind('.')) : paths[k];
      if (!add_result(stem, {k, {}, {}, std::move(right.outputs[k])}, types_.outputs[k], vector))
        vector.missing.push_back(paths[k]);
    }
    for (const TensorId tensor : bounds::tensors_in_order(simulator_.graph())) {
      add_result(fmt::format("{}/tensor-{}", vector.name, tensor.value),
                 {0, tensor, {}, certifier::array_of(std::move(right.tensors[tensor]))},
                 types_.tensors[tensor], vector);
    }
  }

  const Simulator& simulator_;
  Types types_;
  const Folder& kit_;
  const Folder& results_;
};

}  // namespace

const certifier::Role& role_of_kit(const certifier::File& manifest,
                                   const certifier::Model& model) try {
  const json::Value digest = manifest.document->root().at("model_sha256");
  const auto digests = certifier::SetDigests::of(model.set);
  if (!digests.listing_of(digest.string())) {
    digest.refuse(
        fmt::format("the kit is for another model: {} has the digest {}. Name the model that "
                    "`vectors` was given",
                    model.set.file, digests[certifier::Listing::space]));
  }
  if (model.roles.size() == 1) return model.roles.front();
  return chosen_role(model.roles, std::string(manifest.document->root().at("role").string()), {},
                     model.set.file);
} catch (const Refusal& refusal) {
  throw refusal.in_file(manifest.name);
}

Results read_results(const Simulator& simulator, const certifier::File& manifest, const Folder& kit,
                     const Folder& results, const bounds::Effort& effort) {
  const ResultReader reader(simulator, kit, results);
  Results all{{}, Table<NodeId, Bits>(simulator.graph().nodes.size())};
  try {
    const json::Value vectors = manifest.document->root().at("vectors");
    if (vectors.items().empty()) vectors.refuse("it is empty, so there is nothing to verify");
    for (const json::Value entry : vectors.items()) reader.add_vector(entry, all);
  } catch (const Refusal& refusal) {
    throw refusal.in_file(manifest.name);
  }
  effort.progress("comparing the results");
  // In order, so that the same bad file is named each time.
  for (TestedSequence& sequence : all.sequences) {
    const Table<NodeId, Bits> bits = reader.add_results(sequence);
    for (NodeId id; id < bits.end_id(); ++id.value)
      all.sum_bits[id] = std::max(all.sum_bits[id], bits[id]);
  }
  return all;
}

}  // namespace wai::kit
