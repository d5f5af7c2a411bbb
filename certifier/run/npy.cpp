#include "certifier/run/npy.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>
#include <limits>

#include "certifier/bytes/limits.hpp"
#include "report/printable.hpp"
#include "whg1/refusal.hpp"

namespace wai::certifier {
namespace {

constexpr std::size_t magic_length = 6;

struct Header {
  std::string_view type;
  bool column_major = false;
  whg1::Shape shape;
};

// The header is the text of a Python dict with three keys.
class HeaderReader {
 public:
  explicit HeaderReader(std::string_view text) : rest_(text) {}

  Header read() {
    Header header;
    std::vector<std::string_view> keys;
    expect("{");
    while (!take("}")) {
      keys.push_back(quoted());
      expect(":");
      read_value(keys.back(), header);
      take(",");
    }
    std::ranges::sort(keys);
    if (keys != std::vector<std::string_view>{"descr", "fortran_order", "shape"}) refuse();
    return header;
  }

 private:
  void read_value(std::string_view key, Header& header) {
    if (key == "descr") {
      if (take("[")) throw Refusal("it holds records; save a plain array of integers");
      header.type = quoted();
    } else if (key == "fortran_order") {
      header.column_major = take("True");
      if (!header.column_major) expect("False");
    } else {
      for (expect("("); !take(")"); take(",")) header.shape.push_back(number());
    }
  }

  [[noreturn]] static void refuse() {
    throw Refusal("its .npy header is damaged; save the array again with numpy.save");
  }

  bool take(std::string_view token) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(' '), rest_.size()));
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!take(token)) refuse();
  }

  std::string_view quoted() {
    const char quote = take("\"") ? '"' : '\'';
    if (quote == '\'') expect("'");
    const std::size_t end = rest_.find(quote);
    if (end == std::string_view::npos) refuse();
    const std::string_view text = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    return text;
  }

  std::uint32_t number() {
    std::uint32_t value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (error != std::errc()) refuse();
    rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
    take("L");  // as Python 2 wrote a long
    return value;
  }

  std::string_view rest_;
};

ElementType element_type(std::string_view type) {
  const auto one_of = [&](std::size_t at, std::string_view allowed) {
    return allowed.find(type[at]) != std::string_view::npos;
  };
  if (type.size() != 3 || !one_of(0, "<>|=") || !one_of(1, "iu") || !one_of(2, "1248")) {
    throw Refusal(fmt::format(
        "its elements have the type '{}', and a graph takes integers. Quantise them as the model "
        "expects, and save them with astype(numpy.int64)",
        report::shortened(type)));
  }
  return {static_cast<std::size_t>(type[2] - '0'), type[1] == 'i', type[0] == '>'};
}

// Removes that many bytes from the front of `rest`.
Bytes take(Bytes& rest, std::size_t count) {
  if (count > rest.size()) throw Refusal("the file ends inside its .npy header");
  const Bytes taken = rest.first(count);
  rest = rest.subspan(count);
  return taken;
}

Int128 integer_in(Bytes bytes, ElementType type) {
  Int128 value = 0;
  for (std::size_t i = 0; i < type.bytes; ++i) {
    value = value * 256 + bytes[type.big_endian ? i : type.bytes - 1 - i];
  }
  const Int128 modulus = Int128{1} << (8 * type.bytes);
  return type.is_signed && 2 * value >= modulus ? value - modulus : value;
}

Header take_header(Bytes& rest) {
  const std::uint8_t version = take(rest, magic_length + 2)[magic_length];
  if (version < 1 || version > 3) {
    throw Refusal(fmt::format("it is version {} of .npy; this program reads 1 to 3", version));
  }
  const ElementType length_type{.bytes = version == 1 ? 2U : 4U, .is_signed = false};
  const Int128 length = integer_in(take(rest, length_type.bytes), length_type);
  return HeaderReader(text_of(take(rest, static_cast<std::size_t>(length)))).read();
}

whg1::Shape graph_shape(whg1::Shape shape) {
  if (shape.size() < 3) shape.insert(shape.begin(), 3 - shape.size(), 1);
  for (const std::int64_t batch : std::span(shape).first(shape.size() - 3)) {
    if (batch == 1) continue;
    throw Refusal(fmt::format(
        "it is a batch of {}; save one array of shape (channels, height, width)", batch));
  }
  return {shape.end() - 3, shape.end()};
}

std::size_t column_major_index(std::int64_t index, const whg1::Shape& shape) {
  const whg1::Shape coordinates = whg1::index_at(index, shape);
  index = 0;
  for (std::size_t axis = shape.size(); axis-- > 0;)
    index = index * shape[axis] + coordinates[axis];
  return static_cast<std::size_t>(index);
}

}  // namespace

Range ElementType::range() const {
  const Int128 count = Int128{1} << (8 * bytes);
  return range_of(is_signed ? bounds::Interval{-count / 2, count / 2 - 1}
                            : bounds::Interval{0, count - 1});
}

std::string ElementType::numpy_name() const {
  return fmt::format("{}{}{}", bytes == 1 ? '|' : (big_endian ? '>' : '<'), is_signed ? 'i' : 'u',
                     bytes);
}

std::string ElementType::c_name() const {
  return fmt::format("{}int{}_t", is_signed ? "" : "u", 8 * bytes);
}

ElementType narrowest_type(Range range) {
  for (ElementType type; type.bytes < sizeof(std::int64_t); type.bytes *= 2) {
    for (const bool is_signed : {true, false}) {
      type.is_signed = is_signed;
      if (type.range().joined(range) == type.range()) return type;
    }
  }
  return {sizeof(std::int64_t)};
}

std::string bare_elements(const Array& array, ElementType type) {
  std::string bytes;
  for (const std::int64_t& value : array.data)
    bytes.append(reinterpret_cast<const char*>(&value), type.bytes);
  return bytes;
}

std::vector<std::int64_t> read_bare_elements(Bytes file, ElementType type) {
  std::vector<std::int64_t> values;
  for (; file.size() >= type.bytes; file = file.subspan(type.bytes))
    values.push_back(static_cast<std::int64_t>(integer_in(file, type)));
  return values;
}

Array read_npy(Bytes file, Shapes shapes) {
  const Header header = take_header(file);
  const ElementType type = element_type(header.type);
  Array array{shapes == Shapes::of_graph ? graph_shape(header.shape) : header.shape};
  if (array.shape.size() > limits::foreign_axes)
    throw Refusal(fmt::format("it has {} axes; this program's limit is {}", array.shape.size(),
                              limits::foreign_axes));
  const std::int64_t count = whg1::elements_of(array.shape);
  if (const Int128 wanted = Int128{count} * type.bytes; file.size() != wanted) {
    throw Refusal(fmt::format("it has {} bytes of data; {} elements of type '{}' take {}",
                              file.size(), fmt::join(array.shape, "x"), header.type, wanted));
  }
  array.data.reserve(static_cast<std::size_t>(count));
  for (std::int64_t i = 0; i < count; ++i) {
    const std::size_t stored =
        header.column_major ? column_major_index(i, array.shape) : array.data.size();
    const Int128 value = integer_in(file.subspan(stored * type.bytes), type);
    if (value > std::numeric_limits<std::int64_t>::max()) {
      throw Refusal(fmt::format("element [{}] is {}, which is past 64 signed bits",
                                fmt::join(whg1::index_at(i, array.shape), "]["), value));
    }
    array.data.push_back(static_cast<std::int64_t>(value));
  }
  return array;
}

std::string npy_header(std::string_view type, const whg1::Shape& shape) {
  // Version 1.0, padded so that the data are aligned to 64 bytes.
  using namespace std::string_view_literals;
  constexpr std::string_view start = "\x93NUMPY\x01\x00"sv;
  const std::string text =
      fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}{}), }}", type,
                  fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
  const std::size_t length = (start.size() + 2 + text.size()) / 64 * 64 + 64 - start.size() - 2;
  return fmt::format("{}{}{}{:<{}}\n", start, static_cast<char>(length % 256),
                     static_cast<char>(length / 256), text, length - 1);
}

whg1::Pieces write_npy(const Array& array) {
  const std::string header = npy_header("<i8", array.shape);
  whg1::Pieces file;
  file.own({header.begin(), header.end()});
  file.borrow({reinterpret_cast<const std::uint8_t*>(array.data.data()),
               array.data.size() * sizeof(std::int64_t)});
  return file;
}

}  // namespace wai::certifier
