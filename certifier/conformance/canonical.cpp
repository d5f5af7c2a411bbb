#include "certifier/conformance/canonical.hpp"

#include <boost/algorithm/hex.hpp>
#include <fmt/format.h>

#include "report/json_writer.hpp"
#include "report/printable.hpp"
#include "report/spelling.hpp"

namespace wai::certifier::conformance {

// Writes a line in canonical form, and notes the first thing but white space that it has to change.
class VectorLine::Rewriter {
 public:
  Rewriter(const VectorLine& line, const SetMembers& set_members)
      : line_(line), set_members_(set_members) {
    write(line.root(), Digits::text);
  }

  std::string text;
  std::optional<std::string> first_fault;
  bool is_canonical = true;  // of `text`

 private:
  enum class Digits : std::uint8_t { text, integer };

  // NOLINTBEGIN(misc-no-recursion): the reader limits the depth
  void write(const json::Value& value, Digits digits) {
    if (line_.integers_.contains(value.offset())) digits = Digits::integer;
    if (value.is(json::Kind::object)) {
      write_object(value, digits);
    } else if (value.is(json::Kind::array)) {
      json_.begin_array();
      for (const json::Value item : value.items()) write(item, digits);
      json_.end_array();
    } else if (value.is(json::Kind::string)) {
      write_string(value, digits);
    } else if (value.is(json::Kind::number)) {
      note(value, "is a number, where a string of digits belongs");
      if (value.raw().find_first_of(".eE") != std::string_view::npos) is_canonical = false;
      json_.string(canonical_digits(value));
    } else {
      json_.raw(value.raw());
    }
  }

  void write_object(const json::Value& object, Digits digits) {
    std::map<std::string_view, std::variant<json::Value, std::string_view>> members;
    if (const auto set = set_members_.find(object.offset()); set != set_members_.end())
      members.insert(set->second.begin(), set->second.end());
    for (const json::Value member : object.members()) {
      if (members.upper_bound(member.key()) != members.end()) note(member, "is out of key order");
      check_controls(member, member.key());
      members.emplace(member.key(), member);
    }
    json_.begin_object();
    for (const auto& [key, member] : members) {
      json_.key(key);
      if (const auto* given = std::get_if<json::Value>(&member)) {
        write(*given, digits);
      } else {
        json_.raw(std::get<std::string_view>(member));
      }
    }
    json_.end_object();
  }
  // NOLINTEND(misc-no-recursion)

  void write_string(const json::Value& value, Digits digits) {
    check_controls(value, value.string());
    const auto write_as = [&](const std::string& canonical, std::string_view cause) {
      if (canonical != value.string()) note(value, cause);
      json_.string(canonical);
    };
    if (digits == Digits::integer) {
      write_as(canonical_digits(value), "has a leading zero, or is -0");
    } else if (line_.hex_.contains(value.offset())) {
      write_as(report::lower_case(value.string()), "has upper-case hex");
    } else {
      json_.string(value.string());
    }
  }

  void check_controls(const json::Value& place, std::string_view characters) {
    if (std::ranges::none_of(characters, [](unsigned char c) { return c < 0x20; })) return;
    note(place, "has a control character");
    is_canonical = false;
  }

  void note(const json::Value& place, std::string_view cause) {
    if (!first_fault)
      first_fault = fmt::format("{} {}", report::shortened(place.pointer(), 100), cause);
  }

  const VectorLine& line_;
  const SetMembers& set_members_;
  report::JsonWriter json_{text};
};

json::Value VectorLine::with_integers(const json::Value& value) {
  integers_.insert(value.offset());
  return value;
}

std::vector<std::uint8_t> VectorLine::bytes_of(const json::Value& hex) {
  hex_.insert(hex.offset());
  const std::string_view digits = hex.string();
  if (digits.size() % 2 != 0) hex.refuse("it has an odd number of hex digits");
  if (const std::size_t bad = digits.find_first_not_of("0123456789abcdefABCDEF");
      bad != digits.npos)
    hex.refuse(fmt::format("byte {} of the {} is not two hex digits", bad / 2, hex.key()));
  std::vector<std::uint8_t> bytes;
  boost::algorithm::unhex(digits, std::back_inserter(bytes));
  return bytes;
}

void VectorLine::set_member(const json::Value& object, std::string_view key,
                            const std::function<std::string()>& json) {
  if (keeps_answers_) set_members_[object.offset()][key] = json();
}

std::optional<std::string> VectorLine::canonical_fault() const {
  if (document_.encoding() != json::Encoding::utf8) return "it starts with a byte-order mark";
  const SetMembers none;
  const Rewriter same(*this, none);
  if (same.first_fault || same.text == document_.text()) return same.first_fault;
  return fmt::format("byte {} is white space or starts a needless escape",
                     std::ranges::mismatch(same.text, document_.text()).in1 - same.text.begin());
}

std::optional<std::string> VectorLine::answered() const {
  Rewriter with_answers(*this, set_members_);
  return with_answers.is_canonical ? std::optional(std::move(with_answers.text)) : std::nullopt;
}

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

}  // namespace wai::certifier::conformance
