#include <doctest/doctest.h>

#include <array>

#include "certifier/json/document.hpp"
#include "tests/support/files.hpp"
#include "whg1/refusal.hpp"

namespace wai::test {
namespace {

using namespace std::string_literals;
using json::Document;
using json::Kind;
using json::Value;

constexpr std::array<std::string_view, 1> packed_key{"w"};

Document packing(std::string_view text) {
  return Document(certifier::Blob::copy_of(bytes_of(text)), packed_key);
}

std::vector<std::int32_t> packed_values(const Value& array) {
  return {array.packed().begin(), array.packed().end()};
}

template <class Read>
std::string refusal_from(const Read& read) try {
  read();
  return "accepted";
} catch (const Refusal& refusal) {
  return refusal.message();
}

std::string parse_refusal(const std::string& text) {
  return refusal_from([&] { const Document document(text); });
}

#define CHECK_REFUSED(expression, message) CHECK(refusal_from([&] { expression; }) == (message))

TEST_CASE("JSON: each kind of value is read, with its text and its place") {
  const Document document(R"( {"o" : {"k":[ ]} ,"a":[1, -2 ] ,"s":"x" ,"t":true,"f":false ,)"
                          "\r\n\t\"z\":null,\"n\":-1.5e+3 }\n");
  const Value root = document.root();
  std::vector<Kind> kinds;
  std::string members;
  for (const Value member : root.members()) {
    kinds.push_back(member.kind());
    members.append(member.key()).append("=").append(member.raw()).append(";");
  }
  CHECK(kinds == std::vector{Kind::object, Kind::array, Kind::string, Kind::boolean, Kind::boolean,
                             Kind::null, Kind::number});
  CHECK(members == R"(o={"k":[ ]};a=[1, -2 ];s="x";t=true;f=false;z=null;n=-1.5e+3;)");
  CHECK(root.at("a").integers() == std::vector<std::int64_t>{1, -2});
  CHECK(root.at("s").string() == "x");
  CHECK(root.at("t").boolean());
  CHECK_FALSE(root.at("f").boolean());
  CHECK(root.members().count() == 7);
  CHECK(root.at("o").at("k").items().empty());
  CHECK(root.at("o").offset() == 8);
  CHECK_FALSE(root.find("k"));
  CHECK_FALSE(document.has_packed_arrays());
}

TEST_CASE("JSON: escapes are undone in keys and strings") {
  const Document document(R"({"\u0061\"":"\\\/\b\f\n\r\t\u00e9\ud83d\ude00\u0000","\\":""})");
  CHECK(document.root().at("a\"").string() == "\\/\b\f\n\r\té😀\0"s);
  CHECK(document.root().at("\\").string().empty());
}

TEST_CASE("JSON: a number of any size is valid, and only RFC 8259's grammar is") {
  for (const char* valid : {"0", "-0", "9", "10", "1e999", "1E-9", "0.09e+90", "-0.0",
                            "123456789012345678901234567890"}) {
    CHECK(parse_refusal("["s + valid + "]") == "accepted");
  }
  for (const char* invalid :
       {"01", "-01", "+1", "-",   "--1",   "1.",   ".5",  "1.e3",  "1e",    "1e+", "1e+-1", "0x1",
        "1-", "1/",  "1;", "tru", "truex", "True", "nul", "nulll", "falsy", "'a'", "1 2"}) {
    INFO(std::string(invalid));
    CHECK_CONTAINS(parse_refusal("["s + invalid + ", 0]"), "not valid JSON");
    CHECK_CONTAINS(refusal_from([&] { packing(R"({"w":[1, )"s + invalid + ", 0]}"); }),
                   "not valid JSON");
  }
}

TEST_CASE("JSON: a text that is not JSON is refused at its line and column") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {" \n", "it is empty"},
      {"\n 7", "line 2, column 2: this is not a JSON object"},
      {"{} {}", "line 1, column 4: more text follows"},
      {"[1]]", "line 1, column 4: more text follows"},
      {R"({"a":1,})", "line 1, column 7: JSON allows no trailing comma"},
      {"[[1 , ]]", "line 1, column 5: JSON allows no trailing comma"},
      {"[\"é\",\n\"é\", x]", "line 2, column 6: this is not valid JSON"},
      {R"({"a" 1})", "not valid JSON"},
      {R"({a:1})", "line 1, column 2: this is not valid JSON"},
      {R"([{"a":1]})", "not valid JSON"},
      {"[1/* c */]", "line 1, column 3: this is not valid JSON: JSON allows no comment"},
      {"[1] // c", "JSON allows no comment"},
      {"# c\n[1]", "line 1, column 1: this is not valid JSON: JSON allows no comment"},
      {"[NaN]", "line 1, column 2: JSON has no NaN or Infinity"},
      {"[-Infinity]", "JSON has no NaN or Infinity"},
      {"[1, 2", "line 1, column 6: the JSON ends too early"},
      {R"({"a":)", "the JSON ends too early"},
      {R"(["a\")", "the JSON ends too early"},
      {"[\"\\\"\", \"a\tb\"]", "line 1, column 10: a string holds a line break"},
      {"[\" \x1f\"]", "line 1, column 4: a string holds a line break"},
      {"[\"a\xff\"]", "line 1, column 4: the text is not valid UTF-8"},
      {"[\"\xed\xa0\x80\"]", "not valid UTF-8"},
      {R"(["\x"])", "line 1, column 2: the string has an invalid escape"},
      {R"(["\u12"])", "invalid escape"},
      {R"(["\ud800"])", "lone surrogate"},
      {R"(["\udc00"])", "lone surrogate"},
      {R"(["\ud800\u0041"])", "lone surrogate"},
      {R"(["\ud800\ud800"])", "lone surrogate"},
      {R"({"\udc00":1})", "line 1, column 2: the string has an invalid escape"},
      {R"({"a":1,"b":2,"a":1})", "line 1, column 14: the key \"a\" occurs twice"},
      {R"([{"x":{"a":{},"\u0061":2}}])", "the key \"a\" occurs twice"},
  };
  for (const auto& [text, message] : cases) CHECK_CONTAINS(parse_refusal(text), message);
  CHECK(parse_refusal(R"({"a":{"a":1},"b":{"a":1},"A":1})") == "accepted");
}

TEST_CASE("JSON: nesting is allowed up to its limit, in lists and in objects") {
  for (const auto& [open, close] : {std::pair{"[", "]"}, std::pair{R"({"w":)", "}"}}) {
    std::string text = "1";
    for (int depth = 0; depth < 512; ++depth) text = open + text + close;
    CHECK(parse_refusal(text) == "accepted");
    CHECK_CONTAINS(parse_refusal(open + text + close), "nested deeper");
  }
}

TEST_CASE("JSON: an integer has no fraction or exponent, and lies in the range asked for") {
  const Document document(
      R"([-9223372036854775808,9223372036854775807,9223372036854775808,-0,1.0,1e0,"90","-","9x",5])");
  const std::vector<Value> item = document.root().items().list();
  CHECK(item[0].integer() == INT64_MIN);
  CHECK(item[1].integer() == INT64_MAX);
  CHECK_CONTAINS(refusal_from([&] { item[2].integer(); }), "outside the allowed range");
  CHECK(item[3].integer({0, 0}) == 0);
  CHECK_CONTAINS(refusal_from([&] { item[4].integer(); }), "1.0 is not an integer");
  CHECK_CONTAINS(refusal_from([&] { item[5].integer_or_digits(); }), "1e0 is not an integer");
  CHECK_CONTAINS(refusal_from([&] { item[6].integer(); }), "must be an integer, but is a string");
  CHECK(item[6].integer_or_digits({90, 90}) == 90);
  CHECK_CONTAINS(refusal_from([&] { item[6].integer_or_digits({0, 89}); }), "90 is outside");
  CHECK_CONTAINS(refusal_from([&] { item[7].integer_or_digits(); }), "string of decimal digits");
  CHECK_CONTAINS(refusal_from([&] { item[8].integer_or_digits(); }), "string of decimal digits");
  CHECK(item[9].integer_or_digits({5, 5}) == 5);
  CHECK_CONTAINS(refusal_from([&] { item[9].integer({6, 9}); }), "range [6, 9]");
  CHECK_CONTAINS(refusal_from([&] { item[9].integer({0, 4}); }), "range [0, 4]");
}

TEST_CASE("JSON: a value of the wrong kind is refused with its pointer") {
  const Document document("{\"x\":[[0]],\n\"a/~b\":[[1],{\"c\":null},2]}");
  const Value list = document.root().at("a/~b");
  const Value null = list.items().list()[1].at("c");
  const std::string place = "/a~1~0b/1/c (line 2, column 18): it must be ";
  CHECK_REFUSED(null.string(), place + "a string, but is null");
  CHECK_REFUSED(null.boolean(), place + "true or false, but is null");
  CHECK_REFUSED(null.items(), place + "a list, but is null");
  CHECK_REFUSED(null.packed(), place + "a list, but is null");
  CHECK_REFUSED(list.members(), "/a~1~0b (line 2, column 8): it must be an object, but is a list");
  CHECK_REFUSED(document.root().at("y"), "line 1, column 1: the member \"y\" is missing");
  CHECK(list.items().list()[2].pointer() == "/a~1~0b/2");
}

TEST_CASE("JSON: packed arrays hold every 32-bit integer, and nothing else") {
  const Document document = packing(
      R"({"w":[-2147483648 ,2147483647,-0],"v":[7],"o":[{"\u0077":[ 5 ]},{"w":[]}],"z":1})");
  const Value root = document.root();
  CHECK(document.has_packed_arrays());
  CHECK(packed_values(root.at("w")) == std::vector<std::int32_t>{INT32_MIN, INT32_MAX, 0});
  CHECK(packed_values(root.at("o").items().list()[0].at("w")) == std::vector<std::int32_t>{5});
  CHECK(root.at("o").items().list()[1].at("w").packed().empty());
  CHECK(root.at("v").integers() == std::vector<std::int64_t>{7});
  CHECK_THROWS_AS(root.at("w").items(), Bug);

  for (const char* element : {"2147483648", "-2147483649", "4294967297", "18446744073709551617",
                              "1.0", "1e1", "true", "\"1\"", "[1]", "{\"w\":[1]}"}) {
    const Document other = packing(R"({"w":[1,2,)"s + element + ",4]}");
    CHECK_CONTAINS(refusal_from([&] { other.root().at("w").packed(); }),
                   "/w/2 (line 1, column 11): ");
  }
}

TEST_CASE("JSON: a packed array gives numbers and digits of any width in their order") {
  const auto read = [](const std::string& items) {
    return packing(R"({"w":[)" + items + "]}").root().at("w").integers_or_digits();
  };
  CHECK(read(R"(1,"2" ,"-3",4294967296,"007","-9223372036854775808",7,"\u0038")") ==
        std::vector<std::int64_t>{1, 2, -3, 4294967296, 7, INT64_MIN, 7, 8});
  for (const char* element :
       {R"("")", R"("-")", R"("+1")", R"("1 ")", R"("1.0")", R"("1\"")", "null"})
    CHECK_CONTAINS(refusal_from([&] { read(R"("1","2",)"s + element + R"(,"4")"); }), "/w/2 ");
  CHECK_FALSE(refusal_from([&] { read(R"("1","2"3)"); }).empty());
  CHECK_CONTAINS(refusal_from([&] { read(R"("1","2":3,4)"); }), "column 14");
}

TEST_CASE("JSON: the densest packed array fits its storage") {
  std::string text = R"({"w":[7)";
  for (int i = 1; i < 5000; ++i) text += ",7";
  CHECK(packed_values(packing(text + "]}").root().at("w")) == std::vector<std::int32_t>(5000, 7));
}

TEST_CASE("JSON: every encoding gives the same text, and is written back as it was") {
  using json::Encoding;
  const std::string text = "[\"é😀\"]";
  const std::vector<std::pair<Encoding, std::string>> files{
      {Encoding::utf8, text},
      {Encoding::utf8_marked, from_hex("efbbbf") + text},
      {Encoding::utf16_little, from_hex("fffe5b002200e9003dd800de22005d00")},
      {Encoding::utf16_big, from_hex("feff005b002200e9d83dde000022005d")}};
  for (const auto& [encoding, file] : files) {
    const Document document(file);
    CHECK(document.encoding() == encoding);
    CHECK(document.text() == text);
    CHECK(json::encoded(text, encoding) == file);
  }
  CHECK_CONTAINS(parse_refusal(from_hex("fffe5b005d")), "byte 4: the text is not valid UTF-16");
  CHECK_CONTAINS(parse_refusal(from_hex("fffe5b0000de5d00")), "byte 4: the text is not valid");
  CHECK_CONTAINS(parse_refusal(from_hex("fffe5b005d003dd8")), "byte 6: the text is not valid");
}

}  // namespace
}  // namespace wai::test
