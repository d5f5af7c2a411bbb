#include "certifier/run/npy.hpp"

#include <fmt/format.h>

#include <charconv>
#include <limits>

#include "report/printable.hpp"
#include "whg1/refusal.hpp"

namespace wai::certifier {
namespace {

constexpr std::size_t magic_length = 6;

struct Header {
  std::string_view type;
  bool column_major = false;
  std::vector<std::uint32_t> shape;
};

struct ElementType {
  std::size_t bytes = 1;
  bool is_signed = true;
  bool big_endian = false;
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

whg1::Tensor empty_tensor(std::vector<std::uint32_t> shape) {
  if (shape.size() < 3) shape.insert(shape.begin(), 3 - shape.size(), 1);
  const std::size_t batch_axes = shape.size() - 3;
  for (std::size_t i = 0; i < batch_axes; ++i) {
    if (shape[i] == 1) continue;
    throw Refusal(fmt::format(
        "it is a batch of {}; save one array of shape (channels, height, width)", shape[i]));
  }
  return {shape[batch_axes], {shape[batch_axes + 1], shape[batch_axes + 2]}};
}

}  // namespace

whg1::Tensor read_npy(Bytes file) {
  const Header header = take_header(file);
  const ElementType type = element_type(header.type);
  whg1::Tensor tensor = empty_tensor(header.shape);
  const auto [height, width] = tensor.size;
  if (const UInt128 wanted = UInt128{tensor.channels} * tensor.plane() * type.bytes;
      file.size() != wanted) {
    throw Refusal(fmt::format("it has {} bytes of data; {}x{}x{} elements of type '{}' take {}",
                              file.size(), tensor.channels, height, width, header.type, wanted));
  }
  tensor.data.resize(file.size() / type.bytes);
  for (std::size_t i = 0; i < tensor.data.size(); ++i) {
    const std::size_t c = i / tensor.plane();
    const std::size_t y = i / width % height;
    const std::size_t x = i % width;
    const std::size_t stored = header.column_major ? (x * height + y) * tensor.channels + c : i;
    const Int128 value = integer_in(file.subspan(stored * type.bytes), type);
    if (value > std::numeric_limits<std::int64_t>::max()) {
      throw Refusal(
          fmt::format("element [{}][{}][{}] is {}, which is past 64 signed bits", c, y, x, value));
    }
    tensor.data[i] = static_cast<std::int64_t>(value);
  }
  return tensor;
}

whg1::Pieces write_npy(const whg1::Tensor& tensor) {
  // Version 1.0, and a header of 118 bytes, which holds any shape and aligns the data to 64.
  using namespace std::string_view_literals;
  const std::string header =
      fmt::format("{}{:<117}\n", "\x93NUMPY\x01\x00\x76\x00"sv,
                  fmt::format("{{'descr': '<i8', 'fortran_order': False, 'shape': ({}, {}, {}), }}",
                              tensor.channels, tensor.size.height, tensor.size.width));
  whg1::Pieces file;
  file.own({header.begin(), header.end()});
  file.borrow({reinterpret_cast<const std::uint8_t*>(tensor.data.data()),
               tensor.data.size() * sizeof(std::int64_t)});
  return file;
}

}  // namespace wai::certifier
