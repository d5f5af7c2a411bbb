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

// An input may be far larger than the part of it that is kept, so it is never whole in memory.
void write_trial_members(report::JsonWriter& json, const bounds::Trial& trial, const auto& flush) {
  json.key("inputs").begin_array();
  for (const bounds::Trial::Input& input : trial.inputs) {
    json.begin_object().key("data").begin_array();
    const std::string usual = fmt::format(R"("{}")", input.elsewhere);
    input.for_each([&](std::int64_t value) {
      value == input.elsewhere ? json.raw(usual) : json.decimal(value);
      flush();
    });
    json.end_array()
        .key("shape")
        .begin_array()
        .decimal(input.channels)
        .decimal(input.size.height)
        .decimal(input.size.width);
    json.end_array().end_object();
  }
  json.end_array().key("scalars").begin_array();
  for (const std::int64_t value : trial.scalars) json.decimal(value);
  json.end_array();
}

// What `run` needs in order to replay it.
std::string flags_for(const bounds::Trial& trial) {
  std::string flags;
  const auto raise = [&](std::string_view flag, UInt128 needed, UInt128 allowed) {
    if (needed > allowed) flags += fmt::format(" {} {}", flag, needed);
  };
  const whg1::Cost& limit = whg1::default_cost_limit;
  raise("--max-operations", trial.cost.operations * trial.decodes, limit.operations);
  raise("--max-memory", trial.cost.peak_bytes, limit.peak_bytes);
  raise("--max-output", trial.cost.output_elements, limit.output_elements);
  return flags;
}

void write_witness(const report::Finding& finding, std::span<const Shown> shown,
                   const certifier::Foreign* foreign, const Sink& sink) {
  constexpr std::size_t part_size = std::size_t{1} << 16U;
  std::string text;
  const auto flush = [&] {
    if (text.size() < part_size) return;
    sink(text);
    text.clear();
  };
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

      if (foreign != nullptr) {
        write_decode_members(json, decode_of(*foreign, observation.trial->request()),
                             certifier::Shapes::any);
      } else {
        write_trial_members(json, *observation.trial, flush);
      }
      json.end_object();
    }
  }
  if (several) json.end_array();
  sink(text + '\n');
}

// A name with nothing in it that a shell or a file system would read as more.
std::string stem_of(const report::Finding& finding) {
  std::string plain = finding.graph.value().substr(0, 40);
  std::ranges::replace_if(
      plain, [](char c) { return !std::isalnum(c, std::locale::classic()); }, '_');
  return fmt::format("{}-node{}-{}", plain, finding.node.value().value, finding.rule.name);
}

}  // namespace

std::optional<std::string> Witnesses::save_as(const std::string& stem, const Content& text,
                                              const Shown& first) {
  std::optional<std::string> path = save_(stem + ".json", text);
  if (!path || !foreign_) return path;
  const certifier::Decode decode = decode_of(*foreign_, first.observation.trial->request());
  for (std::size_t k = 0; k < decode.inputs.size(); ++k) {
    const std::optional<std::string> npy = runtime_input(foreign_->inputs[k], decode.inputs[k]);
    if (npy &&
        !save_(fmt::format("{}.input-{}.npy", stem, k), [&](const Sink& sink) { sink(*npy); }))
      return std::nullopt;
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
  const std::size_t per_file = shown.front().observation.trial->decodes == 1 ? shown.size() : 1;
  const std::string stem = stem_of(finding);
  for (; !shown.empty(); shown = shown.subspan(per_file)) {
    std::size_t size = 0;
    const Content text = [&](const Sink& sink) {
      size = 0;
      write_witness(finding, shown.first(per_file), foreign_.get(), [&](std::string_view part) {
        size += part.size();
        sink(part);
      });
    };
    std::optional<std::string> path;
    while (!path) {
      const std::size_t ordinal = ++names_tried_[stem];
      path =
          save_as(ordinal == 1 ? stem : fmt::format("{}-{}", stem, ordinal), text, shown.front());
    }
    finding.message +=
        fmt::format("{} wai-certify run {} --input {} --trace{}",
                    finding.witness ? " ;" : ". To replay it:", model_words_,
                    report::shell_word(*path), flags_for(*shown.front().observation.trial));
    if (foreign_ && !foreign_->inputs.at(0).runtime_type.empty())
      finding.message += fmt::format(" ; your own interpreter takes {}.input-0.npy",
                                     path->substr(0, path->rfind('.')));
    finding.witness = finding.witness.value_or(*path);
    ++files_;
    bytes_ += size;
  }
}

}  // namespace wai::audit
