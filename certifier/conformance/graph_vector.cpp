#include <fmt/format.h>
#include <fmt/ranges.h>

#include "certifier/conformance/answer.hpp"
#include "certifier/conformance/conformance.hpp"
#include "certifier/conformance/vector.hpp"
#include "certifier/run/request.hpp"
#include "certifier/run/run.hpp"

namespace wai::certifier::conformance {
namespace {

Difference because(Difference difference, const std::optional<Refusal>& refusal) {
  if (difference && refusal) {
    difference->message += fmt::format(" ({}{}{})", refusal->place,
                                       refusal->place.empty() ? "" : ": ", refusal->reason);
  }
  return difference;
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

Difference judge_load(VectorLine& line, const Load& actual) {
  line.set_member(line.root(), "load", [&] { return fmt::format("\"{}\"", actual.code); });
  return compare_member(load_rule, line.root(), "load", [&](const json::Value& stated) {
    if (stated.string() == actual.code) return Difference();
    return because(differs(load_rule, stated, "the load", stated.string(), actual.code),
                   actual.refusal);
  });
}

Difference judge_profiles(VectorLine& line, const Load& actual) {
  std::vector<std::string_view> met;
  for (const bounds::Profile profile : actual.profiles) met.push_back(name_of(profile));
  line.set_member(line.root(), "profiles",
                  [&] { return fmt::format(R"(["{}"])", fmt::join(met, R"(",")")); });
  return compare_member(profiles_rule, line.root(), "profiles", [&](const json::Value& stated) {
    std::vector<std::string_view> listed;
    for (const json::Value item : stated.items()) listed.push_back(item.string());
    if (listed == met) return Difference();
    return Difference(differs(profiles_rule, stated, "the list of profiles",
                              fmt::format("[{}]", fmt::join(listed, ", ")),
                              fmt::format("[{}]", fmt::join(met, ", "))));
  });
}

Difference judge_no_decodes(VectorLine& line, const json::Value& decodes) {
  line.set_member(line.root(), "decodes", [] { return "[]"; });
  if (decodes.items().empty()) return std::nullopt;
  return differs(decode_rule, decodes, "the number of decodes of a refused graph",
                 std::to_string(decodes.items().count()), "0");
}

Difference judge_decode(VectorLine& line, const json::Value& decode, whg1::Decoder& decoder,
                        const std::string& place) {
  const whg1::Request request = request_for(read_decode(decode, Shapes::of_graph));
  Answer answer;
  std::optional<Refusal> cause;
  try {
    answer = Completed{"outputs", decoder.decode(request)};
  } catch (const Refusal& refusal) {
    if (!refusal.code) throw refusal.within(place);
    answer = Refused{name_of(*refusal.code)};
    cause = refusal;
  }
  line.set_member(decode, "expect", [&] { return json_of(answer); });
  if (!decode.find("scalars")) line.set_member(decode, "scalars", [] { return "[]"; });

  return because(compare_expect(decode_rule, decode, answer, place), cause);
}

}  // namespace

void judge_graph_vector(VectorLine& line, Bytes graph, const whg1::Cost& limit,
                        std::vector<report::Finding>& differences) {
  const json::Value decodes = line.with_integers(line.root().at("decodes"));
  const whg1::Pieces file(graph);
  const Load actual = load(file);
  const Difference of_load = judge_load(line, actual);
  if (of_load) differences.push_back(*of_load);
  // After a wrong load, the other answers are wrong as a matter of course.
  const auto note = [&](Difference difference) {
    if (difference && !of_load) differences.push_back(std::move(*difference));
  };
  note(judge_profiles(line, actual));
  if (!actual.loaded) {
    if (auto lost = because(judge_no_decodes(line, decodes), actual.refusal))
      differences.push_back(*lost);
    return;
  }
  whg1::Decoder decoder(actual.loaded->graph, limit);
  std::size_t index = 0;
  for (const json::Value decode : decodes.items())
    note(judge_decode(line, decode, decoder, fmt::format("decode {}", index++)));
}

}  // namespace wai::certifier::conformance
