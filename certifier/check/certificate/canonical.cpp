#include "certifier/check/certificate/canonical.hpp"

#include <fmt/core.h>

#include "certifier/check/certificate.hpp"
#include "certifier/check/lines.hpp"
#include "certifier/check/rules.hpp"
#include "certifier/json/syntax.hpp"

namespace wai::certifier {
namespace {

// Writes members in the order that they have, and notes the first that is out of order.
void write_compactly(report::JsonWriter& json, const json::Value& value,
                     std::optional<json::Value>& misplaced) {
  if (value.is(json::Kind::object)) {
    json.begin_object();
    std::string_view previous;
    for (const json::Value member : value.members()) {
      if (member.key() < previous && !misplaced) misplaced = member;
      previous = member.key();
      write_compactly(json.key(member.key()), member, misplaced);
    }
    json.end_object();
  } else if (value.is(json::Kind::array)) {
    json.begin_array();
    for (const json::Value item : value.items()) write_compactly(json, item, misplaced);
    json.end_array();
  } else if (value.is(json::Kind::string)) {
    json.string(value.string());
  } else {
    json.raw(value.raw());
  }
}

}  // namespace

std::optional<report::Finding> layout_fault(const json::Document& document) {
  const std::string_view text = without_final_newline(document.text());
  const auto fault = [&](std::string_view how, std::size_t offset, std::string pointer = "") {
    return report::Finding{.rule = rules::certificate_layout,
                           .outcome = report::Outcome::fails,
                           .message = fmt::format("the layout is not canonical: {}", how),
                           .line = Lines(text.substr(0, offset)).at(offset),
                           .pointer = std::move(pointer)};
  };
  if (document.encoding() == json::Encoding::utf8_marked) {
    return fault("it starts with a byte-order mark", 0);
  }
  if (document.encoding() != json::Encoding::utf8) return fault("it is in UTF-16, not UTF-8", 0);

  std::string compact;
  report::JsonWriter json(compact);
  std::optional<json::Value> misplaced;
  write_compactly(json, document.root(), misplaced);
  if (compact != text) {
    const auto offset =
        static_cast<std::size_t>(std::ranges::mismatch(text, compact).in1 - text.begin());
    if (text.substr(offset) == "\r")
      return fault("it ends in CRLF, where only LF may stand", offset);
    const bool is_space = offset < text.size() && json::is_space(text[offset]);
    return fault(fmt::format("it has {} at {}", is_space ? "white space" : "a needless escape",
                             json::position_of(text, offset)),
                 offset);
  }
  if (!misplaced) return std::nullopt;
  return fault("a member is out of key order", misplaced->offset(), misplaced->pointer());
}

}  // namespace wai::certifier
