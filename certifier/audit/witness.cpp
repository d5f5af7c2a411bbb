#include "certifier/audit/witness.hpp"

#include <fmt/format.h>

#include <locale>

#include "certifier/run/foreign.hpp"
#include "certifier/run/request.hpp"
#include "report/printable.hpp"

namespace wai::audit {
namespace {

constexpr std::size_t most_files = 1000;
constexpr std::size_t most_bytes = std::size_t{1} << 28U;

std::string witness_text(const report::Finding& finding, std::span<const Shown> shown,
                         const certifier::Foreign* foreign) {
  std::string text;
  report::JsonWriter json(text);
  const bool several = shown.size() > 1 || shown.front().observation.decode > 0;
  if (several) json.begin_array();
  for (const auto& [key, observation, other_node] : shown) {
    for (std::size_t decode = 0; decode <= observation.decode; ++decode) {
      json.begin_object();
      if (decode == observation.decode)
        json.key("graph")
            .string(finding.graph.value())
            .key("node")
            .number(other_node.value_or(finding.node.value()).value)
            .key("key")
            .string(key)
            .key("value")
            .decimal(observation.value)
            .origin(finding.origin.get());
      const whg1::Request& request = observation.trial->at(decode);
      if (foreign != nullptr) {
        write_decode_members(json, decode_of(*foreign, request), certifier::Shapes::any);
      } else {
        write_decode_members(json, certifier::decode_of(request), certifier::Shapes::of_graph);
      }
      json.end_object();
    }
  }
  if (several) json.end_array();
  return text + '\n';
}

// A name with nothing in it that a shell or a file system would read as more.
std::string stem_of(const report::Finding& finding) {
  std::string plain = finding.graph.value().substr(0, 40);
  std::ranges::replace_if(
      plain, [](char c) { return !std::isalnum(c, std::locale::classic()); }, '_');
  return fmt::format("{}-node{}-{}", plain, finding.node.value().value, finding.rule.name);
}

}  // namespace

std::optional<std::string> Witnesses::save_as(const std::string& stem, const std::string& text,
                                              const Shown& first) {
  std::optional<std::string> path = save_(stem + ".json", text);
  if (!path || !foreign_) return path;
  const certifier::Decode decode = decode_of(*foreign_, first.observation.trial->front());
  for (std::size_t k = 0; k < decode.inputs.size(); ++k) {
    const std::optional<std::string> npy = runtime_input(foreign_->inputs[k], decode.inputs[k]);
    if (npy && !save_(fmt::format("{}.input-{}.npy", stem, k), *npy)) return std::nullopt;
    bytes_ += npy.value_or("").size();
  }
  return path;
}

void Witnesses::add(std::span<const Shown> shown, report::Finding& finding) {
  if (shown.empty()) return;
  if (!save_ || files_ >= most_files || bytes_ >= most_bytes) {
    finding.message += save_
                           ? ". An input shows it, but the witnesses saved have reached their limit"
                           : ". An input shows it, and --witness-dir DIR saves that";
    return;
  }
  // A graph with a state is given several decodes, and then each value needs a fresh state.
  const std::size_t per_file = shown.front().observation.trial->size() == 1 ? shown.size() : 1;
  const std::string stem = stem_of(finding);
  for (; !shown.empty(); shown = shown.subspan(per_file)) {
    const std::string text = witness_text(finding, shown.first(per_file), foreign_.get());
    std::optional<std::string> path;
    while (!path) {
      const std::size_t ordinal = ++names_tried_[stem];
      path =
          save_as(ordinal == 1 ? stem : fmt::format("{}-{}", stem, ordinal), text, shown.front());
    }
    finding.message += fmt::format("{} wai-certify run {} --input {} --trace",
                                   finding.witness ? " ;" : ". To replay it:", model_words_,
                                   report::shell_word(*path));
    if (foreign_ && !foreign_->inputs.at(0).runtime_type.empty())
      finding.message += fmt::format(" ; your own interpreter takes {}.input-0.npy",
                                     path->substr(0, path->rfind('.')));
    finding.witness = finding.witness.value_or(*path);
    ++files_;
    bytes_ += text.size();
  }
}

}  // namespace wai::audit
