#include "certifier/run/input.hpp"

#include <fmt/core.h>

#include "certifier/recognise.hpp"
#include "certifier/run/npy.hpp"
#include "certifier/run/request.hpp"
#include "report/printable.hpp"

namespace wai::certifier {
namespace {

void add_decode(const json::Value& decode, RunInput& input) {
  if (!decode.is(json::Kind::object) || !decode.find("inputs")) {
    decode.refuse(
        R"(a decode is {"inputs": [{"shape": [c, h, w], "data": [...]}], "scalars": [...]})");
  }
  input.decodes.push_back(read_request(decode));
  const auto graph = decode.find("graph");
  if (!graph) return;
  if (input.role && *input.role != graph->string()) {
    graph->refuse(fmt::format("an earlier decode is for the graph \"{}\"; one run has one graph",
                              report::shortened(*input.role)));
  }
  input.role = graph->string();
}

void add_decodes(const SharedBlob& file, RunInput& input) {
  const auto document = read_json(file, input.name);
  const json::Value root = document->root();
  if (!root.is(json::Kind::array)) return add_decode(root, input);
  if (root.items().empty()) root.refuse("the list holds no decode, so there is nothing to run");
  for (const json::Value decode : root.items()) add_decode(decode, input);
}

}  // namespace

RunInput read_run_input(std::span<const std::string> paths, const whg1::ScalarValues& scalars,
                        ModelFiles& files) {
  RunInput input{argument_name(paths.front())};
  whg1::Request request{.scalars = scalars};
  for (const std::string& path : paths) {
    const SharedBlob file = read_argument(path);
    files.note(path);
    try {
      if (is_npy(file->bytes())) {
        request.inputs.push_back(read_npy(file->bytes()));
        continue;
      }
      if (file->text().starts_with("PK")) {
        throw Refusal(
            "it is a zip archive, as an .npz file is; unzip it, and give each .npy with --input");
      }
      refuse_foreign_file(file->bytes());
      if (file_kind(file->bytes()) != FileKind::json) {
        throw Refusal("it is neither a JSON object or list nor a NumPy .npy file");
      }
      if (paths.size() > 1 || !scalars.empty()) {
        throw Refusal(
            "a JSON file holds whole decodes; --scalar and a second --input are for .npy");
      }
      add_decodes(file, input);
      return input;
    } catch (const Refusal& refusal) {
      throw refusal.in_file(argument_name(path));
    }
  }
  if (paths.size() > 1) input.name += " and the other inputs";
  input.decodes.push_back(std::move(request));
  return input;
}

}  // namespace wai::certifier
