#include "certifier/conformance/canonical.hpp"

#include <fmt/format.h>

#include "report/json_writer.hpp"
#include "report/printable.hpp"

namespace wai::certifier {
namespace {

using Fault = std::optional<std::string>;

Fault fault_at(const json::Value& value, std::string_view cause) {
  return fmt::format("{} {}", report::shortened(value.pointer(), 100), cause);
}

bool has_control(std::string_view text) {
  return std::ranges::any_of(text, [](unsigned char c) { return c < 0x20; });
}

// Writes the value again with no white space, up to the first fault of another kind. In
// `decodes`, a string of digits is an integer.
// NOLINTNEXTLINE(misc-no-recursion): the reader limits the depth
Fault rewrite(const json::Value& value, bool in_decodes, report::JsonWriter& out) {
  if (value.is(json::Kind::object)) {
    out.begin_object();
    std::string_view previous;
    for (const json::Value member : value.members()) {
      if (member.key() < previous) return fault_at(member, "is out of key order");
      if (has_control(member.key())) return fault_at(member, "has a control character");
      previous = member.key();
      if (Fault fault = rewrite(member, in_decodes || previous == "decodes", out.key(previous))) {
        return fault;
      }
    }
    out.end_object();
  } else if (value.is(json::Kind::array)) {
    out.begin_array();
    for (const json::Value item : value.items()) {
      if (Fault fault = rewrite(item, in_decodes, out)) return fault;
    }
    out.end_array();
  } else if (value.is(json::Kind::string)) {
    if (has_control(value.string())) return fault_at(value, "has a control character");
    if (in_decodes && canonical_digits(value) != value.string()) {
      return fault_at(value, "has a leading zero, or is -0");
    }
    out.string(value.string());
  } else if (value.is(json::Kind::number)) {
    return fault_at(value, "is a number, where a string of digits belongs");
  } else {
    out.raw(value.raw());
  }
  return std::nullopt;
}

}  // namespace

std::string canonical_digits(const json::Value& value) {
  const std::string_view text = value.is(json::Kind::string) ? value.string() : value.raw();
  const bool negative = text.starts_with('-');
  const std::string_view digits = text.substr(negative ? 1 : 0);
  if (digits.empty() || digits.find_first_not_of("0123456789") != std::string_view::npos) {
    return std::string(text);
  }
  const std::size_t first = digits.find_first_not_of('0');
  if (first == std::string_view::npos) return "0";
  return std::string(negative ? "-" : "").append(digits.substr(first));
}

std::optional<std::string> canonical_fault(const json::Document& line) {
  if (line.encoding() != json::Encoding::utf8) return "it starts with a byte-order mark";
  std::string canonical;
  report::JsonWriter out(canonical);
  if (Fault fault = rewrite(line.root(), false, out)) return fault;
  if (canonical != line.text()) {
    const auto same = std::ranges::mismatch(canonical, line.text()).in1 - canonical.begin();
    return fmt::format("byte {} is white space or starts a needless escape", same);
  }
  const json::Value graph = line.root().at("graph");
  if (graph.string().find_first_of("ABCDEF") != std::string_view::npos) {
    return fault_at(graph, "has upper-case hex");
  }
  return std::nullopt;
}

}  // namespace wai::certifier
