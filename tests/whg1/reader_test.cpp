// Load steps 1-5, on files that are put together here field by field, without the writer.
#include <doctest/doctest.h>

#include "tests/support/files.hpp"
#include "tests/support/graphs.hpp"
#include "whg1/writer.hpp"

namespace wai::test {
namespace {

using namespace whg1;
using Values = std::vector<std::int64_t>;

struct Field {
  std::size_t bytes;
  std::int64_t value;
  Values refused{};   // each is refused at this field's own byte
  Values accepted{};  // each is read
  Values spoils{};    // each is refused, at whatever byte
};
using Fields = std::vector<Field>;

Fields operator+(Fields a, const Fields& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

Fields zeros(std::size_t count) { return Fields(count, {1, 0, {1, 128}}); }
Fields count(std::int64_t value = 1) { return {{4, value, {0}}}; }
Fields any(std::size_t bytes) { return {{bytes, 0, {}, {-1, 1}}}; }
Fields filler(std::size_t bytes) { return {{bytes, 0}}; }
Fields range() { return {{8, -1, {6}, {5, int64_min}}, {8, 5, {}, {-1, int64_max}, {-2}}}; }
Fields wide_width(std::int64_t bytes) { return {{1, bytes, {0, 1, 2, 3, 5, 7, 9, 16}}}; }
Fields rounding() { return {{1, 0, {3}, {1, 2}}}; }
Fields shift(std::size_t bytes) { return {{bytes, 0, {128, 255}, {127}}}; }

std::string bytes_of(const Fields& fields) {
  std::string bytes;
  for (const Field& field : fields) {
    for (std::size_t i = 0; i < field.bytes; ++i) {
      bytes += static_cast<char>(i < 8 ? field.value >> (8 * i) : 0);
    }
  }
  return bytes;
}

// Two scalars, two tensors of 2 channels, a data and a state input, and one node.
Fields file_with(std::int64_t code, const Fields& parameters, std::int64_t inputs = 1,
                 std::int64_t outputs = 1) {
  const Field tensor{4, 0, {2, -1}, {1}};
  const Fields header =
      Fields{{4, 0x31474857, {0x32474857, 0x31474858}}, {1, 1, {0, 2}}, {1, 1, {0, 2}}} + zeros(2) +
      Fields{{4, 2, {0, 1 << 30}}, {4, 1, {0}, {}, {2, -1}}, {2, 2, {0}}, {2, 1, {0}}, {2, 2}} +
      zeros(2) + Fields{{4, 1000, {0, (1 << 26) + 1}, {1, 1 << 26}}} + zeros(4);
  const Fields data =
      Fields{tensor, {4, 3, {0}, {1, -1}}, {4, 3, {}, {1, -1}, {0}}, {1, 0, {2}, {1}}} + zeros(3) +
      Fields{{4, 0, {1}}} + zeros(4) + Fields{{8, 0, {1, -1}}};
  const Fields state =
      Fields{tensor, {4, 0, {1}}, {4, 0}, {1, 1}} + zeros(3) + any(4) + zeros(4) + any(8);
  const Fields checked = count(2) + any(1) + Fields{{1, 2, {3}, {1}, {0}}} + zeros(2) + range();
  const Fields derived =
      count(2) + any(1) + Fields{{1, 0, {3}, {1, 2}}} + zeros(2) + Fields(2, {8, 0, {-1, 1}});
  const auto length = std::ssize(bytes_of(parameters));
  const Fields node = Fields{{1, code, {0, 31}},
                             {1, inputs, code == 6 ? Values{1} : Values{inputs - 1, inputs + 1}},
                             {1, outputs, {outputs - 1, outputs + 1}}} +
                      zeros(1) + Fields(static_cast<std::size_t>(inputs + outputs), tensor) +
                      Fields{{4, length, {}, {}, {length - 1, length + 1}}};
  return header + range() + range() + data + state + Fields{tensor} + checked + derived + node +
         parameters;
}

// "ok" if the file is read, and is written back as it was.
std::string outcome(const std::string& bytes) {
  return outcome_of([&] {
    const Pieces file(wai::bytes_of(bytes));
    if (!write_graph(read_graph(file)).equals(wai::bytes_of(bytes))) {
      throw Refusal("it is written back differently");
    }
  });
}

void check_fields(const Fields& fields) {
  REQUIRE(outcome(bytes_of(fields)) == "ok");
  const std::string whole = bytes_of(fields);
  CHECK_CONTAINS(outcome(whole + '\0'), "1 trailing byte(s)");
  std::size_t offset = 0;
  for (const Field& field : fields) {
    CAPTURE(offset);
    const auto with = [&](std::int64_t value) {
      return outcome(
          std::string(whole).replace(offset, field.bytes, bytes_of({{field.bytes, value}})));
    };
    for (const std::int64_t value : field.accepted) CHECK(with(value) == "ok");
    for (const std::int64_t value : field.spoils) CHECK_CONTAINS(with(value), "model_mismatch: ");
    for (const std::int64_t value : field.refused) {
      const std::string refusal = with(value);
      CHECK_MESSAGE((refusal.starts_with("model_mismatch: ") &&
                     contains(refusal, "byte " + std::to_string(offset) + ":")),
                    value, " gave ", refusal);
    }
    offset += field.bytes;
    CHECK(outcome(whole.substr(0, offset - 1)).starts_with("model_mismatch: "));
  }
}

// An RQ block with only one shift, which allows codes up to these.
Fields bare_requant(std::int64_t most_bias, std::int64_t most_m_kind, std::int64_t most_s_kind) {
  return rounding() +
         Fields{{1, 0, {most_bias + 1}},
                {1, 0, {most_m_kind + 1}},
                {1, 1, {0, most_s_kind + 1}},
                {1, 0, {4, 8}},
                {1, 0, {4, 8}}} +
         zeros(2) + shift(1);
}

}  // namespace

TEST_CASE("each field of a convolution is refused at its own byte, and only when it is wrong") {
  const Fields geometry = count(2) + count(1) + count(3) + count(7) + count(9) + any(4) + any(4);
  for (const std::size_t width : {1U, 2U, 4U, 8U}) {
    const Fields tail = Fields{{1, static_cast<std::int64_t>(width), {0, 3, 5, 7, 9, 16}}} +
                        zeros(3) + bare_requant(2, 2, 2);
    check_fields(file_with(0x01, geometry + Fields{{4, 2, {0, 3, 4}}} + tail + filler(6 * width)));
    check_fields(file_with(0x11, geometry + any(4) + any(4) + tail + filler(12 * width)));
  }
  const Fields tail = Fields{{1, 1}} + zeros(3) + bare_requant(2, 2, 2) + filler(6);
  check_fields(file_with(0x01, count(3) + Fields(6, {4, 1}) + Fields{{4, 1, {2, 3}}} + tail));
}

TEST_CASE("so is each field of an RQ block") {
  check_fields(file_with(0x02, rounding() + Fields{{1, 1, {3}, {2}}, {1, 2, {3}}, {1, 2, {0, 3}}} +
                                   wide_width(4) + wide_width(8) + zeros(2) + any(4) + any(4) +
                                   shift(1) + shift(1) + any(8) + any(8)));
  check_fields(file_with(0x10,
                         rounding() + Fields{{1, 0, {1, 2}}, {1, 1}, {1, 2}} + wide_width(8) +
                             zeros(3) + any(8) + shift(1) + shift(1),
                         2));
  for (const int code : {0x1D, 0x1E}) {
    check_fields(file_with(code, count() + bare_requant(0, 0, 1), 2));
  }
}

TEST_CASE("so is each field of the other operators") {
  const Fields operand = Fields{{1, 0, {2}, {1}}} + zeros(3) + any(4);
  const Fields scalar_operand = Fields{{1, 1}} + zeros(3) + Fields{{4, 0, {2}, {1}}};
  const Fields order{{4, 0x00010203, {0x00010202, 0x04010203}, {0x03020100, 0x01030002}}};
  const Fields epsilon{{8, 1, {0}, {-1}}};
  check_fields(file_with(0x03, Fields{{4, 0, {2}, {1}}} + count(3) + rounding() + wide_width(4) +
                                   shift(1) + zeros(1) + filler(24)));
  check_fields(file_with(0x08, any(4) + count()));
  check_fields(file_with(0x0B, range()));
  check_fields(file_with(0x0D, any(8) + Fields{{4, 0, {64}, {63}}}));
  check_fields(file_with(0x12, shift(4) + shift(4) + wide_width(4) + zeros(7) + filler(32)));
  check_fields(file_with(0x14, operand + scalar_operand + scalar_operand + operand));
  check_fields(file_with(0x15, order, 1, 4));
  check_fields(file_with(0x16, order, 4, 1));
  check_fields(file_with(0x17, Fields{{1, 0, {2}, {1}}} + zeros(7) + any(8)));
  check_fields(
      file_with(0x17, Fields{{1, 1}} + zeros(7) + Fields{{8, 0, {-1, 2, 1LL << 32}, {1}}}));
  check_fields(file_with(0x18, epsilon + wide_width(8) + zeros(7) + filler(32)));
  check_fields(file_with(0x19, epsilon));
  check_fields(file_with(0x1C, any(8)));
  check_fields(file_with(
      0x04, any(1) + any(1) + zeros(2) + Fields{{2, 0, {1, -1}}} + any(2) + filler(2 * 65534)));
  for (const int code : {0x09, 0x0A, 0x0E}) check_fields(file_with(code, count()));
  for (const int code : {0x07, 0x0C, 0x13, 0x1A, 0x1B}) check_fields(file_with(code, {}));
  for (const int code : {0x05, 0x06, 0x0F}) check_fields(file_with(code, {}, 2));
  CHECK(outcome(bytes_of(file_with(0x06, {}, 255))) == "ok");
}

TEST_CASE("parameters must fill their length, and a count cannot wrap") {
  CHECK_CONTAINS(outcome(bytes_of(file_with(0x0C, filler(3)))),
                 "the parameters end 3 byte(s) before their length");
  CHECK_CONTAINS(outcome(bytes_of(file_with(0x1C, filler(7))) + "x"),
                 "8 byte(s) are needed for alpha, but 7 are left of the node's parameter length");
  const Fields huge = Fields(3, {4, 1LL << 31}) + Fields(6, {4, 1}) + Fields{{4, 8}};
  CHECK_CONTAINS(outcome(bytes_of(file_with(0x11, huge + bare_requant(2, 2, 2)))),
                 "2147483648 x 2 x 2147483648 x 2147483648 x 8 byte(s) are needed for the weights");
}

TEST_CASE("the header's counts are weighed against the file's size before any table is read") {
  // relu's node takes 16 bytes, which is 4 more than the least that the header's rule allows for.
  const std::string whole = bytes_of(file_with(0x0C, {}));
  CHECK_CONTAINS(outcome(whole.substr(0, whole.size() - 4)), "node 0 (relu)");
  CHECK_CONTAINS(outcome(whole.substr(0, whole.size() - 5)),
                 "header, byte 8: the counts need at least 160 bytes after the header, but 159");
}

TEST_CASE("a graph may have two million nodes, and no more") {
  std::string file = bytes_of(file_with(0x0C, {}));
  file.resize(25'000'000);
  CHECK_CONTAINS(outcome(file.replace(12, 4, bytes_of({{4, 2'000'000}}))), "node 1, byte");
  CHECK_CONTAINS(outcome(file.replace(12, 4, bytes_of({{4, 2'000'001}}))), "limit is 2000000");
}

TEST_CASE("the writer refuses a count that its field would wrap") {
  const auto concat_of = [](std::size_t inputs) {
    GraphBuilder builder;
    builder.node(Concat{}, std::vector(inputs, builder.input(1, {0, 1})), 255);
    return outcome_of([&] { Built{builder}; });
  };
  CHECK(concat_of(255) == "ok");
  CHECK_CONTAINS(concat_of(258), "would be 258, which does not fit its 1-byte WHG1 field");
}

TEST_CASE("a later version of the magic is told from another magic") {
  const std::string rest = bytes_of(file_with(0x0C, {})).substr(4);
  for (const char* magic : {"WHG2", "WHG9"}) CHECK_CONTAINS(outcome(magic + rest), "later version");
  for (const char* magic : {"WHG0", "WHG:", "WHX2"}) {
    CHECK(outcome(magic + rest) == R"(model_mismatch: header, byte 0: the magic is not "WHG1")");
  }
}

TEST_CASE("a file in pieces is the bytes of its pieces") {
  Pieces pieces(wai::bytes_of("ab"));
  pieces.borrow({});
  pieces.own({'c', 'd', 'e'});
  CHECK(pieces.spans().size() == 2);
  CHECK(text_of(pieces.joined()) == "abcde");
  CHECK(pieces.equals(wai::bytes_of("abcde")));
  for (const char* other : {"abcd", "abcdef", "xbcde", "abcdx"}) {
    CHECK_FALSE(pieces.equals(wai::bytes_of(other)));
  }
  CHECK_THROWS_AS(read_graph(pieces), Bug);
}

TEST_CASE("the smallest width is the first that holds every value") {
  const auto width = [](const Values& values, Width least = Width::i8) {
    return size_of(smallest_width(values, least));
  };
  CHECK(width({-128, 127}) == 1);
  CHECK(width({0, 128}) == 2);
  CHECK(width({-32769, 0}) == 4);
  CHECK(width({1LL << 31}) == 8);
  CHECK(width({0}, Width::i32) == 4);
}

}  // namespace wai::test
