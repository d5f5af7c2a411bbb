#include "certifier/conformance/vector.hpp"

#include <boost/algorithm/hex.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "certifier/conformance/canonical.hpp"
#include "certifier/conformance/conformance.hpp"
#include "certifier/run/request.hpp"
#include "certifier/run/run.hpp"
#include "report/printable.hpp"

namespace wai::certifier::conformance {
namespace {

using report::Finding;
using Difference = std::optional<Finding>;

Finding differs(report::Rule rule, const json::Value& place, std::string_view what,
                std::string_view expected, const std::string& actual) {
  const std::string shown = report::shortened(expected, 100);
  return {.rule = rule,
          .outcome = report::Outcome::fails,
          .message = fmt::format("{}: the vector says {}, but it is {}", what, shown, actual),
          .pointer = place.pointer(),
          .expected = shown,
          .actual = actual};
}

Finding because(Finding finding, const Refusal& refusal) {
  finding.message +=
      fmt::format(" ({}{}{})", refusal.place, refusal.place.empty() ? "" : ": ", refusal.reason);
  return finding;
}

// "[a, b]"
template <class List, class Word>
std::string list_of(const List& list, const Word& word) {
  std::vector<std::string> words;
  for (const auto& item : list) words.emplace_back(word(item));
  return fmt::format("[{}]", fmt::join(words, ", "));
}

Difference compare_profiles(const json::Value& listed, std::span<const bounds::Profile> met) {
  const std::string expected = list_of(listed.items(), [](auto item) { return item.string(); });
  const std::string actual = list_of(met, [](auto profile) { return name_of(profile); });
  if (expected == actual && listed.items().count() == met.size()) return std::nullopt;
  return differs(profiles_rule, listed, "the list of profiles", expected, actual);
}

Difference compare_count(const json::Value& list, std::size_t actual, const std::string& what) {
  const std::size_t expected = list.items().count();
  if (expected == actual) return std::nullopt;
  return differs(decode_rule, list, what, std::to_string(expected), std::to_string(actual));
}

// Digits are compared as text, so that an expected value of any size is a plain difference.
Difference compare_tensor(const json::Value& expected, const whg1::Tensor& actual,
                          const std::string& place) {
  const auto [height, width] = actual.size;
  const std::string shape = fmt::format("[{}, {}, {}]", actual.channels, height, width);
  const json::Value sides = expected.at("shape");
  if (const std::string listed = list_of(sides.items(), canonical_digits);
      listed != shape || sides.items().count() != 3) {
    return differs(decode_rule, sides, place + ", the shape", listed, shape);
  }
  const json::Value data = expected.at("data");
  if (auto count = compare_count(data, actual.data.size(), place + ", the number of elements")) {
    return count;
  }
  std::size_t i = 0;
  for (const json::Value element : data.items()) {
    if (const std::string value = std::to_string(actual.data[i]);
        canonical_digits(element) != value) {
      return differs(decode_rule, element,
                     fmt::format("{}, element [{}][{}][{}]", place, i / actual.plane(),
                                 i / width % height, i % width),
                     canonical_digits(element), value);
    }
    ++i;
  }
  return std::nullopt;
}

Difference compare_outputs(const json::Value& expected, std::span<const whg1::Tensor> actual,
                           const std::string& place) {
  if (auto count = compare_count(expected, actual.size(), place + ", the number of outputs")) {
    return count;
  }
  std::size_t k = 0;
  for (const json::Value tensor : expected.items()) {
    if (auto found = compare_tensor(tensor, actual[k], fmt::format("{}, output {}", place, k))) {
      return found;
    }
    ++k;
  }
  return std::nullopt;
}

Difference judge_decode(const json::Value& decode, whg1::Decoder& decoder,
                        const std::string& place) {
  const json::Value expect = decode.at("expect");
  const auto outputs = expect.find("outputs");
  const auto code = expect.find("refuse");
  if (outputs.has_value() == code.has_value()) {
    expect.refuse(R"(it must have just one of "outputs" and "refuse")");
  }
  const std::string_view expected = code ? code->string() : "completed";
  const whg1::Request request = request_for(read_decode(decode, Shapes::of_graph));
  std::vector<whg1::Tensor> actual;
  try {
    actual = decoder.decode(request);
  } catch (const Refusal& refusal) {
    const std::optional<Code>& real_code = refusal.code;
    if (!real_code) throw refusal.within(place);
    const std::string name(name_of(*real_code));
    if (expected == name) return std::nullopt;
    return because(differs(decode_rule, expect, place, expected, name), refusal);
  }
  if (!outputs) return differs(decode_rule, expect, place, expected, "completed");
  return compare_outputs(*outputs, actual, place);
}

// All eight load steps.
struct Load {
  std::optional<whg1::LoadedGraph> loaded{};
  std::optional<Refusal> refusal{};
  std::string code = "ok";
  // The format lists both for a graph that is refused.
  std::vector<bounds::Profile> profiles{bounds::profiles.begin(), bounds::profiles.end()};
};

Load load(const whg1::Pieces& file) try {
  whg1::LoadedGraph loaded = whg1::load_graph(file);
  std::vector<bounds::Profile> met = require_runnable(loaded);
  return {.loaded = std::move(loaded), .profiles = std::move(met)};
} catch (const Refusal& refusal) {
  const std::optional<Code>& code = refusal.code;
  if (!code) throw;
  return {.refusal = refusal, .code = std::string(name_of(*code))};
}

}  // namespace

std::vector<std::uint8_t> graph_of(const json::Value& vector) {
  const json::Value graph = vector.at("graph");
  const std::string_view hex = graph.string();
  if (hex.size() % 2 != 0) graph.refuse("it has an odd number of hex digits");
  if (const std::size_t bad = hex.find_first_not_of("0123456789abcdefABCDEF"); bad != hex.npos)
    graph.refuse(fmt::format("byte {} of the graph is not two hex digits", bad / 2));
  std::vector<std::uint8_t> bytes;
  boost::algorithm::unhex(hex, std::back_inserter(bytes));
  return bytes;
}

void judge_vector(const json::Value& vector, Bytes graph, const whg1::Cost& limit,
                  std::vector<Finding>& differences) {
  const auto note = [&](Difference difference) {
    if (difference) differences.push_back(std::move(*difference));
  };
  const json::Value expected_load = vector.at("load");
  const json::Value profiles = vector.at("profiles");
  const json::Value decodes = vector.at("decodes");
  const whg1::Pieces file(graph);
  const Load actual = load(file);
  if (expected_load.string() != actual.code) {
    const Finding finding =
        differs(load_rule, expected_load, "the load", expected_load.string(), actual.code);
    return note(actual.refusal ? because(finding, *actual.refusal) : finding);
  }
  note(compare_profiles(profiles, actual.profiles));
  if (!actual.loaded) {
    return note(compare_count(decodes, 0, "the number of decodes of a refused graph"));
  }
  whg1::Decoder decoder(actual.loaded->graph, limit);
  std::size_t index = 0;
  for (const json::Value decode : decodes.items()) {
    note(judge_decode(decode, decoder, fmt::format("decode {}", index++)));
  }
}

}  // namespace wai::certifier::conformance
