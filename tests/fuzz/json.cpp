// The JSON reader against simdjson's DOM parser, which validates a text by other means.
#include <simdjson.h>

#include "certifier/json/syntax.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace wai::fuzz {
namespace {

namespace dom = simdjson::dom;
using json::Kind;

bool same(const json::Value& ours, const dom::element& theirs);

bool same_members(const json::Value& ours, const dom::object& theirs) {
  auto other = theirs.begin();
  for (const json::Value member : ours.members()) {
    if (other == theirs.end() || member.key() != other.key() || !same(member, other.value())) {
      return false;
    }
    ++other;
  }
  return other == theirs.end();
}

bool same_items(const json::Value& ours, const dom::array& theirs) {
  auto other = theirs.begin();
  for (const json::Value item : ours.items()) {
    if (other == theirs.end() || !same(item, *other)) return false;
    ++other;
  }
  return other == theirs.end();
}

bool same(const json::Value& ours, const dom::element& theirs) {
  if (ours.is(Kind::object)) return theirs.is_object() && same_members(ours, theirs.get_object());
  if (ours.is(Kind::array)) return theirs.is_array() && same_items(ours, theirs.get_array());
  if (ours.is(Kind::string)) return theirs.is_string() && ours.string() == std::string_view(theirs);
  if (ours.is(Kind::boolean)) return theirs.is_bool() && ours.boolean() == bool(theirs);
  if (ours.is(Kind::null)) return theirs.is_null();
  return theirs.is_int64() ? ours.integer() == std::int64_t(theirs) : theirs.is_number();
}

// The two refusals of valid JSON that we mean to make.
bool is_our_own_rule(const Refusal& refusal) {
  return refusal.reason.find("occurs twice") != std::string::npos ||
         refusal.reason.find("nested deeper") != std::string::npos;
}

void test_places(const json::Document& document, const json::Value& value,
                 const std::string& pointer) {
  require(value.pointer() == pointer, "a pointer is the way down from the root");
  require(value.position().words() ==
              json::position_after(document.text().substr(0, value.offset())).words(),
          "both ways to a position agree");
  if (!value.is(Kind::object) && !value.is(Kind::array)) return;
  const std::vector<json::Value> children = json::Children(value).list();
  if (children.empty()) return;
  const std::size_t middle = children.size() / 2;
  const std::string key(value.is(Kind::object) ? children[middle].key() : std::to_string(middle));
  test_places(document, children[middle], pointer + json::pointer_step(key));
}

void test_against_dom(const json::Document& ours) {
  dom::parser parser;
  dom::element theirs;
  const auto error = parser.parse(ours.text().data(), ours.text().size()).get(theirs);
  // The DOM parser has no place for a number that no machine type holds.
  if (error == simdjson::NUMBER_ERROR) return;
  require(error == simdjson::SUCCESS, "what we accept is JSON");
  require(same(ours.root(), theirs), "both parsers read the same values");
}

void test_refusal(std::string_view input, const Refusal& refusal) {
  dom::parser parser;
  dom::element theirs;
  if (parser.parse(input.data(), input.size()).get(theirs) != simdjson::SUCCESS) return;
  require(!(theirs.is_object() || theirs.is_array()) || is_our_own_rule(refusal),
          "we accept valid JSON");
}

std::optional<std::vector<std::int64_t>> integers_or_nothing(const auto& read) try {
  const auto values = read();
  return std::vector<std::int64_t>(values.begin(), values.end());
} catch (const Refusal&) {
  return std::nullopt;
}

void test_packing(const json::Value& plain, const json::Value& packed) {
  if (!plain.is(Kind::object) && !plain.is(Kind::array)) return;
  auto other = json::Children(packed).begin();
  for (const json::Value child : json::Children(plain)) {
    if (plain.is(Kind::object) && child.key() == "weight" && child.is(Kind::array)) {
      require(integers_or_nothing([&] {
                return child.integers({INT32_MIN, INT32_MAX});
              }) == integers_or_nothing([&] { return (*other).packed(); }),
              "a packed array holds the integers of the plain one");
    } else {
      test_packing(child, *other);
    }
    ++other;
  }
}

std::unique_ptr<json::Document> read_or_test_refusal(std::string_view input) try {
  return std::make_unique<json::Document>(input);
} catch (const Refusal& refusal) {
  test_refusal(input, refusal);
  return nullptr;
}

std::unique_ptr<json::Document> read_packed(std::string_view input) try {
  constexpr std::array<std::string_view, 1> keys{"weight"};
  return std::make_unique<json::Document>(member_of(input).blob, keys);
} catch (const Refusal&) {
  return nullptr;
}

}  // namespace

void fuzz_json(std::string_view input) {
  const auto plain = read_or_test_refusal(input);
  const auto packed = read_packed(input);
  require(!plain == !packed, "packing does not change what is valid");
  if (!plain) return certifier::refuse_foreign_file(member_of(input));
  test_against_dom(*plain);
  test_places(*plain, plain->root(), "");
  test_packing(plain->root(), packed->root());
  require(json::encoded(plain->text(), plain->encoding()) == input, "a text encodes back");
}

}  // namespace wai::fuzz
