#include "certifier/audit/witness.hpp"

#include <fmt/core.h>

#include "certifier/run/request.hpp"

namespace wai::audit {
namespace {

std::string witness_text(std::string_view graph, NodeId node, std::span<const Shown> shown) {
  std::string text;
  report::JsonWriter json(text);
  const bool several = shown.size() > 1 || shown.front().sighting.decode > 0;
  if (several) json.begin_array();
  for (const auto& [key, sighting] : shown) {
    for (std::size_t decode = 0; decode <= sighting.decode; ++decode) {
      json.begin_object();
      if (decode == sighting.decode)
        json.key("graph")
            .string(graph)
            .key("node")
            .number(node.value)
            .key("key")
            .string(key)
            .key("value")
            .decimal(sighting.value);
      certifier::write_request_members(json, sighting.trial->at(decode));
      json.end_object();
    }
  }
  if (several) json.end_array();
  return text + '\n';
}

}  // namespace

std::vector<std::string> witness_texts(std::string_view graph, NodeId node,
                                       std::span<const Shown> shown) {
  // Only a graph with a state is given more than one decode.
  if (shown.front().sighting.trial->size() == 1) return {witness_text(graph, node, shown)};
  std::vector<std::string> texts;
  for (const Shown& one : shown) texts.push_back(witness_text(graph, node, {&one, 1}));
  return texts;
}

std::string witness_name(std::string_view graph, NodeId node, std::string_view rule,
                         std::size_t ordinal) {
  std::string plain(graph.substr(0, 40));
  std::ranges::replace_if(
      plain,
      [](char c) {
        return !(c >= '0' && c <= '9') && !(c >= 'a' && c <= 'z') && !(c >= 'A' && c <= 'Z');
      },
      '_');
  return fmt::format("{}-node{}-{}{}.json", plain, node.value, rule,
                     ordinal == 0 ? "" : fmt::format("-{}", ordinal + 1));
}

}  // namespace wai::audit
