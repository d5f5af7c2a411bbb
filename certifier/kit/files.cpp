#include "certifier/kit/files.hpp"

#include <boost/algorithm/hex.hpp>
#include <fmt/format.h>

#include "certifier/model/omissions.hpp"
#include "report/printable.hpp"

namespace wai::kit {
namespace {

using certifier::Array;
using certifier::ElementType;

std::string path_of(const Vector& vector, std::string_view kind, std::size_t number) {
  return fmt::format("{}/{}-{}", vector.name, kind, number);
}

std::string manifest_of(const Contents& kit) {
  constexpr Range exact_in_json{-(std::int64_t{1} << 53U), std::int64_t{1} << 53U};
  std::string text;
  report::JsonWriter json(text);
  json.begin_object().key("model_sha256").string(kit.model_sha256);
  json.key("role").string(kit.simulator.role().name).key("vectors").begin_array();
  for (const Vector& vector : kit.vectors) {
    const auto write_paths = [&](std::string_view kind, std::size_t count) {
      json.key(fmt::format("{}s", kind)).begin_array();
      for (std::size_t k = 0; k < count; ++k) json.string(path_of(vector, kind, k) + ".npy");
      json.end_array();
    };
    json.begin_object().key("name").string(vector.name).key("purpose").string(vector.purpose);
    if (kit.simulator.has_state()) json.key("reset").boolean(vector.resets);
    write_paths("input", vector.given.inputs.size());
    json.key("scalars").begin_array();
    for (const std::int64_t value : vector.given.scalars)
      exact_in_json.holds(value) ? json.number(value) : json.decimal(value);
    json.end_array();
    write_paths("output", vector.outputs.size());
    json.end_object();
  }
  json.end_array().end_object();
  return text + '\n';
}

// Each line holds the whole graph, so only a state that must be reset starts another.
std::string standard_vectors(const Contents& kit) {
  const certifier::Role& role = kit.simulator.role();
  const std::vector<std::uint8_t> bytes = role.bytes.joined();
  const std::string graph = boost::algorithm::hex_lower(std::string(text_of(bytes)));
  const std::vector<bounds::Profile> profiles = certifier::require_runnable(role.load());
  std::string text;
  for (auto vector = kit.vectors.begin(); vector != kit.vectors.end(); text += '\n') {
    const std::string& id = vector->name;
    report::JsonWriter json(text);
    json.begin_object().key("decodes").begin_array();
    do {
      json.begin_object().key("expect").begin_object();
      write_arrays(json.key("outputs"), vector->outputs, certifier::Shapes::of_graph);
      write_decode_members(json.end_object(), vector->given, certifier::Shapes::of_graph);
      json.end_object();
    } while (++vector != kit.vectors.end() && !(kit.simulator.has_state() && vector->resets));
    json.end_array()
        .key("graph")
        .string(graph)
        .key("id")
        .string("kit/" + id)
        .key("load")
        .string("ok");
    json.key("profiles").begin_array();
    for (const bounds::Profile profile : profiles) json.string(name_of(profile));
    json.end_array().end_object();
  }
  return text;
}

std::string tensor_lines(const Contents& kit) {
  const Vector& first = kit.vectors.front();
  std::string lines;
  const auto add = [&](std::string_view kind, std::size_t number, const Array& array,
                       ElementType type, const std::string& more) {
    lines += fmt::format("  {}-{}: {} of {}{}\n", kind, number, whg1::shape_text(array.shape),
                         type.c_name(), more);
  };
  const certifier::Foreign* foreign = kit.simulator.role().imported.get();
  for (std::size_t k = 0; k < first.given.inputs.size(); ++k) {
    const auto end = foreign != nullptr ? foreign->inputs[k].float_end : std::nullopt;
    add("input", k, first.given.inputs[k], kit.types.inputs[k],
        end ? fmt::format("; your runtime takes each q as the float {} * (q - {})", end->scale,
                          end->zero_point)
            : "");
  }
  for (std::size_t k = 0; k < first.outputs.size(); ++k)
    add("output", k, first.outputs[k], kit.types.outputs[k],
        first.outputs[k].name ? ", the tensor " + report::printable(*first.outputs[k].name) : "");
  const whg1::Graph& graph = kit.simulator.graph();
  for (const whg1::Input& input : graph.inputs) {
    if (!first.tensors.empty())
      add("tensor", input.tensor.value, first.tensors.at(input.tensor),
          kit.types.tensors[input.tensor], fmt::format(", a {} input", name_of(input.kind)));
  }
  for (NodeId id; id < graph.nodes.end_id() && !first.tensors.empty(); ++id.value) {
    const whg1::Node& node = graph.nodes[id];
    for (const TensorId tensor : node.outputs) {
      add("tensor", tensor.value, first.tensors.at(tensor), kit.types.tensors[tensor],
          report::printable(", from " + whg1::node_words(id, name_of(node.op), node.origin)) +
              (node.origin && node.origin->zero_point != 0
                   ? fmt::format(", less the zero point {}", node.origin->zero_point)
                   : ""));
    }
  }
  return lines;
}

std::string scope_lines(const Contents& kit) {
  std::string lines;
  for (const std::string& note : scope_notes(kit.simulator.role()))
    lines += report::printable(note) + "\n\n";
  return lines;
}

std::string readme_of(const Contents& kit) {
  return fmt::format(
      R"(This kit tests whether a board gives the outputs that wai-certify gives for one model. The model's digest is
{}.

It has {}. A vector is a folder with inputs and the right outputs, each of them
twice: as a NumPy .npy file, and as a .bin file of bare little-endian elements.
{}

{}
{}1. Run the model on each vector's inputs{}.{}
2. Save the board's outputs under the same paths in a new folder, such as
   results/{}/output-0.bin. A .npy file may have any integer type; a .bin file has
   the type above. If the board can dump its layers, add tensor-T.npy or tensor-T.bin.
3. Send that folder back, or compare it yourself:

     wai-certify verify MODEL --vectors KIT --results results

A board with no files can include vectors.h, which says how it is used.{}
)",
      kit.model_sha256, report::counted(kit.vectors.size(), "vector"),
      kit.simulator.role().imported
          ? "Inputs and outputs are the model's stored integers, in its own shapes."
          : "A shape is [channels, height, width], so the width varies fastest.",
      tensor_lines(kit), scope_lines(kit),
      kit.vectors.front().given.scalars.empty() ? "" : ", with its \"scalars\" from manifest.json",
      kit.simulator.has_state()
          ? "\n   Run them in order, and reset the state before each that has \"reset\": true."
          : "",
      kit.vectors.front().name,
      kit.simulator.role().imported
          ? ""
          : "\nvectors.jsonl has the same vectors for a wai-ops/1 conformance runner.");
}

}  // namespace

Types::Types(const Simulator& simulator) {
  for (const Range range : tensor_ranges(simulator.role()))
    tensors.add(certifier::narrowest_type(range));
  for (const Range range : simulator.runner().output_ranges())
    outputs.push_back(certifier::narrowest_type(range));
  if (const auto& foreign = simulator.role().imported) {
    for (const certifier::ForeignInput& input : foreign->inputs)
      inputs.push_back(certifier::narrowest_type(input.range));
    return;
  }
  for (const whg1::Input& input : simulator.graph().inputs) {
    if (input.kind == whg1::InputKind::data) inputs.push_back(tensors[input.tensor]);
  }
}

std::vector<std::string> scope_notes(const certifier::Role& role) {
  if (!role.imported) return {};
  const certifier::Omissions& omissions = role.imported->omissions;
  std::vector<std::string> notes;
  if (role.imported->has_float_steps)
    notes.emplace_back(
        "ONNX leaves requantisation to floating point, so a right runtime's outputs may differ "
        "from the kit's by a few steps. A difference counts against a board only if a fault "
        "reproduces it.");
  if (const std::string types = end_types(omissions); !types.empty()) {
    notes.push_back(fmt::format(
        "The model has {} at its ends. {} The kit's README.txt names each output's tensor.", types,
        role.imported->is_onnx
            ? "The test stops before a softmax or a float."
            : "An 8-bit SOFTMAX is part of the test, and must equal the reference kernel's. The "
              "test stops before any other, and before an ARG_MAX or a float."));
  }
  if (omissions.has_cut())
    notes.push_back(
        fmt::format("Nothing that depends on {} is tested, since that cannot be imported.",
                    cut_types(omissions)));
  return notes;
}

std::vector<std::pair<std::string, certifier::SharedBlob>> files_of(const Contents& kit) {
  std::vector<std::pair<std::string, certifier::SharedBlob>> files;
  const auto add = [&](std::string path, const std::string& text) {
    files.emplace_back(std::move(path), certifier::Blob::copy_of(bytes_of(text)));
  };
  const auto add_array = [&](const std::string& path, const Array& array, ElementType type) {
    const std::string bare = bare_elements(array, type);
    add(path + ".npy", certifier::npy_header(type.numpy_name(), array.shape) + bare);
    add(path + ".bin", bare);
  };
  for (const Vector& vector : kit.vectors) {
    for (std::size_t k = 0; k < vector.given.inputs.size(); ++k)
      add_array(path_of(vector, "input", k), vector.given.inputs[k], kit.types.inputs[k]);
    for (std::size_t k = 0; k < vector.outputs.size(); ++k)
      add_array(path_of(vector, "output", k), vector.outputs[k], kit.types.outputs[k]);
    for (const auto& [tensor, array] : vector.tensors)
      add_array(path_of(vector, "tensor", tensor.value), array, kit.types.tensors[tensor]);
  }
  add("README.txt", readme_of(kit));
  add("vectors.h", c_header(kit));
  if (!kit.simulator.role().imported) add("vectors.jsonl", standard_vectors(kit));
  add(std::string(manifest_name), manifest_of(kit));
  return files;
}

}  // namespace wai::kit
