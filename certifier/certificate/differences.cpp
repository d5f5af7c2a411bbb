#include "certifier/certificate/differences.hpp"

#include <fmt/format.h>

#include "report/printable.hpp"

namespace wai::certifier {
namespace {

using json::Kind;
using json::Value;
using report::Finding;
using report::Outcome;
using Side = std::optional<Value>;

constexpr std::size_t longest_value = 400;
constexpr std::size_t longest_value_in_message = 80;

bool is_table(std::string_view name) {
  return name == "graphs" || name == "inputs" || name == "scalars" || name == "nodes" ||
         name == "out";
}

// A string loses its quotes, unless they are the difference.
std::string shown(const Side& value, const Side& other) {
  if (!value) return "absent";
  const bool is_bare = value->is(Kind::string) && (!other || other->is(Kind::string));
  return report::shortened(is_bare ? value->string() : value->raw(), longest_value);
}

std::optional<bounds::Number> number_in(const Side& value) {
  return value && value->is(Kind::string) ? bounds::Number::parse(value->string()) : std::nullopt;
}

bool is_narrower(const Step& step) {
  if (step.name != "lo" && step.name != "hi") return false;
  const auto expected = number_in(step.expected);
  const auto actual = number_in(step.actual);
  return expected && actual && (step.name == "lo" ? *actual > *expected : *actual < *expected);
}

class Differ {
 public:
  explicit Differ(Source source) : source_(source) {}

  Differences run(const Value& expected, const Value& actual) && {
    compare(expected, actual);
    compare_named_bits(expected, actual);
    // A person sees only the first few: the intermediates, then what stands beside the long graphs.
    std::ranges::stable_sort(found_.findings, {}, [](const Finding& one) {
      return std::pair(!one.key, one.graph.has_value());
    });
    if (left_out_ != 0) {
      found_.findings.push_back(
          {.rule = rule_for(left_out_outcome_),
           .outcome = left_out_outcome_,
           .message = fmt::format("{} not listed", report::counted(left_out_, "more difference"))});
    }
    return std::move(found_);
  }

 private:
  void descend(std::string name, const Side& expected, const Side& actual) {
    if (expected && actual && expected->raw() == actual->raw()) return;
    path_.push_back({std::move(name), expected, actual});
    compare(expected, actual);
    path_.pop_back();
  }

  void compare(const Side& expected, const Side& actual) {
    const bool are_alike = expected && actual && expected->kind() == actual->kind();
    if (are_alike && expected->is(Kind::object)) return compare_members(*expected, *actual);
    if (are_alike && expected->is(Kind::array)) return compare_items(*expected, *actual);
    if (are_alike && expected->is(Kind::string) && expected->string() == actual->string()) return;
    note(shown(expected, actual), shown(actual, expected), is_our_reading(path_));
  }

  void compare_members(const Value& expected, const Value& actual) {
    for (const Value member : expected.members()) {
      descend(std::string(member.key()), member, actual.find(member.key()));
    }
    for (const Value member : actual.members()) {
      if (!expected.find(member.key())) descend(std::string(member.key()), {}, member);
    }
  }

  void compare_items(const Value& expected, const Value& actual) {
    const std::vector<Value> left = expected.items().list();
    const std::vector<Value> right = actual.items().list();
    if (left.size() != right.size()) {
      if (!is_table(path_.back().name)) {
        return note(shown(expected, actual), shown(actual, expected), is_our_reading(path_));
      }
      note("a list of " + std::to_string(left.size()), "a list of " + std::to_string(right.size()),
           is_our_reading(path_));
    }
    for (std::size_t i = 0; i < std::min(left.size(), right.size()); ++i) {
      descend(std::to_string(i), left[i], right[i]);
    }
  }

  // Which intermediate a first failure names is our reading, but its bits must be that one's.
  void compare_named_bits(const Value& expected, const Value& actual) {
    const Side ours = expected.at("verdict").at("acc32_first_failure");
    const Side theirs = member_of(member_of(actual, "verdict"), "acc32_first_failure");
    const std::string_view key = text_at(theirs, "key");
    if (text_at(ours, "where") != "node" || key == text_at(ours, "key")) return;
    for (const Value graph : expected.at("graphs").items()) {
      if (text_at(graph, "name") != text_at(ours, "graph")) continue;
      const auto index = static_cast<std::size_t>(ours->at("index").integer_or_digits());
      const Side named =
          member_of(member_of(item_of(graph.at("nodes"), index), "intermediates"), key);
      if (!named || text_at(named, "bits") == text_at(theirs, "bits")) return;
      const Step bits{"bits", named->at("bits"), member_of(theirs, "bits")};
      path_ = {{"verdict", {}, {}}, {"acc32_first_failure", ours, theirs}, bits};
      return note(shown(bits.expected, bits.actual), shown(bits.actual, bits.expected), false);
    }
  }

  report::Rule rule_for(Outcome outcome) const {
    if (outcome == Outcome::undetermined) return rules::certificate_reading;
    return source_ == Source::model ? rules::certificate_value : rules::certificate_consistency;
  }

  // Sets the finding's place, and gives it in words: "graph g, node 6 (conv): conv.acc hi".
  std::string locate(Finding& finding) const {
    std::string words;
    std::span<const Step> rest = path_;
    if (rest.size() > 2 && rest[0].name == "graphs") {
      finding.graph = report::shortened(text_at(rest[1].expected, "name"), longest_value);
      words = report::graph_words(*finding.graph) + ':';
      rest = rest.subspan(2);
    }
    if (finding.graph && rest.size() > 2 && rest[0].name == "nodes") {
      finding.node = NodeId{static_cast<std::uint32_t>(std::stoul(rest[1].name))};
      words = report::in_graph(*finding.graph, fmt::format("node {} ({}):", rest[1].name,
                                                           text_at(rest[1].expected, "op")));
      rest = rest.subspan(2);
    }
    if (finding.node && rest.size() > 1 && rest[0].name == "intermediates") {
      rest = rest.subspan(1);
      finding.key = rest[0].name;
    }
    for (const Step& step : rest)
      words += (words.empty() ? "" : " ") + report::shortened(step.name);
    finding.pointer = "";
    for (const Step& step : path_) {
      *finding.pointer += json::pointer_step(step.name);
      if (step.actual) finding.line = step.actual->position().line;
    }
    return words.empty() ? "the document" : words;
  }

  void note(std::string expected, std::string actual, bool is_reading) {
    const Outcome outcome = is_reading ? Outcome::undetermined : Outcome::fails;
    const bool narrower = !is_reading && !path_.empty() && is_narrower(path_.back());
    if (narrower) ++found_.narrower;
    if (found_.findings.size() == most_differences) {
      ++left_out_;
      left_out_outcome_ = std::max(left_out_outcome_, outcome);
      return;
    }
    Finding finding{.rule = rule_for(outcome), .outcome = outcome};
    const std::string place = locate(finding);
    const std::string_view authority = is_reading                 ? "this program writes"
                                       : source_ == Source::model ? "the model gives"
                                                                  : "the rest of it implies";
    finding.message = fmt::format("{} is {} in the certificate, but {} {}", place,
                                  report::shortened(actual, longest_value_in_message), authority,
                                  path_.empty() || path_.back().expected
                                      ? report::shortened(expected, longest_value_in_message)
                                      : "no such member");
    if (narrower) finding.message += "; the committed bound is narrower than the true one";
    if (is_reading) finding.message += "; the standard may mean either";
    finding.expected = std::move(expected);
    finding.actual = std::move(actual);
    if (finding.key && !is_reading && path_.back().name == "bits") found_.widths.push_back(finding);
    found_.findings.push_back(std::move(finding));
  }

  Source source_;
  std::vector<Step> path_;
  Differences found_;
  std::size_t left_out_ = 0;
  Outcome left_out_outcome_ = Outcome::undetermined;
};

}  // namespace

Differences differences(const report::Certificate& expected, const json::Document& actual,
                        Source source) {
  // As JSON too, since the other side may have any shape.
  const json::Document written(canonical_text(expected));
  return Differ(source).run(written.root(), actual.root());
}

}  // namespace wai::certifier
