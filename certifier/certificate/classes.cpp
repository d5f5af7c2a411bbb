#include "certifier/certificate/differences.hpp"

namespace wai::certifier {
namespace {

using json::Kind;
using Steps = std::span<const Step>;
using Side = std::optional<json::Value>;

bool is_zero_interval(const Side& value) {
  return text_at(value, "lo") == "0" && text_at(value, "hi") == "0";
}

bool is_word(const Side& value, std::string_view word) {
  return value && value->is(Kind::string) && value->string() == word;
}

bool holds_word(const Side& list, std::string_view word) {
  if (!list || !list->is(Kind::array)) return false;
  for (const json::Value item : list->items()) {
    if (is_word(item, word)) return true;
  }
  return false;
}

// Another word for `state` or `saturate`, and not one that means something else.
bool is_other_wording(const Step& step) {
  const auto stated = [&](std::string_view word) { return is_word(step.actual, word); };
  return (is_word(step.expected, "state") || is_word(step.expected, "saturate")) && step.actual &&
         step.actual->is(Kind::string) && !stated("data") && !stated("derived") && !stated("check");
}

// A further intermediate changes their number, which is fixed.
bool is_unknown_member(Steps path) {
  const Step& member = path.back();
  if (path.size() != 6 || path[4].name != "intermediates") return true;
  return !whg1::key_named(member.name) && !member_of(member.actual, "lo") &&
         !member_of(member.actual, "hi");
}

// `path` starts at the first failure.
bool is_reading_in_failure(Steps path) {
  const Step& failure = path.front();
  if (failure.expected->is(Kind::null)) {
    return text_at(failure.actual, "where") != "node" || text_at(failure.actual, "index").empty();
  }
  if (text_at(failure.expected, "where") != "node") return true;
  if (path.size() == 1 || path[1].name == "graph" || path[1].name == "index") return false;
  const std::string_view key = text_at(failure.expected, "key");
  return path[1].name != "bits" || key != text_at(failure.actual, "key") || !whg1::key_named(key);
}

// `path` starts at the verdict.
bool is_reading_in_verdict(Steps path) {
  if (path.size() == 1) return false;
  const Step& member = path[1];
  const bool meets_acc32 = path.front().expected->at("acc32").boolean();
  if (member.name == "npu") return meets_acc32;
  if (member.name == "npu_reasons") return meets_acc32 || holds_word(member.actual, "acc32");
  if (member.name == "acc32_first_failure") return is_reading_in_failure(path.subspan(1));
  return member.name == "npu_flags";
}

// `path` starts at the node, and goes on to its `k_c` or `mac`.
bool is_reading_in_sum(Steps path) {
  const Side& node = path.front().expected;
  const std::string_view op = text_at(node, "op");
  if (op != "conv" && op != "conv_transpose") return true;
  const std::string_view term = op == "conv" ? "conv.term" : "convT.term";
  if (!is_zero_interval(member_of(member_of(node, "intermediates"), term))) return false;
  // Only where every term is 0 can a width of 1 be that of [0, 0].
  return path[1].name == "k_c" || is_word(path.back().expected, "1");
}

// `path` starts at the node, and goes on to one of its members.
bool is_reading_in_node(Steps path) {
  const Step& member = path[1];
  if (member.name == "npu_flags") return true;
  if (member.name == "acc32_params")
    return item_of(member.expected, 0) && item_of(member.actual, 0);
  if (member.name == "k_c" || member.name == "mac") return is_reading_in_sum(path);
  if (path.back().name == "bits") return is_zero_interval(path[path.size() - 2].expected);
  return path.back().name == "policy" && is_other_wording(path.back());
}

}  // namespace

bool is_our_reading(Steps path) {
  if (path.empty()) return false;
  if (!path.back().expected) return is_unknown_member(path);
  if (path.front().name == "verdict") return is_reading_in_verdict(path);
  // graphs, its position, the table, its position, the member
  if (path.size() < 5) return false;
  return path[2].name == "nodes" ? is_reading_in_node(path.subspan(3))
                                 : is_other_wording(path.back());
}

}  // namespace wai::certifier
