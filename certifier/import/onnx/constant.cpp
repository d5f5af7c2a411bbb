#include "certifier/import/onnx/constant.hpp"

#include <charconv>
#include <cmath>

#include "certifier/bytes/limits.hpp"
#include "certifier/import/rules.hpp"
#include "whg1/builder.hpp"

namespace wai::onnx {
namespace {

using importer::Builder;
using importer::Cut;
using importer::require;
using whg1::Width;

constexpr std::int64_t longest_axis = std::int64_t{1} << 32U;

double value_of_float16(std::int64_t bits) {
  const auto exponent = static_cast<int>(bits >> 10 & 31);
  const auto fraction = static_cast<double>(bits & 1023);
  double size = std::ldexp(exponent == 0 ? fraction : fraction + 1024, std::max(exponent, 1) - 25);
  if (exponent == 31) size = fraction == 0 ? INFINITY : NAN;
  return (bits & 0x8000) != 0 ? -size : size;
}

whg1::IntArray filled(Builder& graph, std::size_t size, Width width, const auto& element) {
  const std::span<std::uint8_t> bytes =
      graph.allocate({static_cast<std::int64_t>(size), static_cast<std::int64_t>(size_of(width))});
  for (std::size_t i = 0; i < size; ++i) {
    const std::int64_t bits = element(i);
    std::memcpy(&bytes[i * size_of(width)], &bits, size_of(width));
  }
  return {bytes, width};
}

Bytes external_bytes(const Tensor& tensor, const ExternalData& external) {
  const Bytes file = external.at(tensor.location());
  const auto number = [&](std::string_view key, std::size_t most, std::size_t otherwise) {
    const auto found = tensor.external.find(key);
    if (found == tensor.external.end()) return otherwise;
    const std::string_view digits = found->second;
    std::size_t value = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value);
    require(error == std::errc() && end == digits.end(), "its {}, `{}`, is no decimal number", key,
            importer::short_name(digits));
    require(value <= most,
            "its {}, {}, leads past the end of that file, which has {} bytes; fetch or write the "
            "file again",
            key, value, file.size());
    return value;
  };
  const Bytes rest = file.subspan(number("offset", file.size(), 0));
  return rest.first(number("length", rest.size(), rest.size()));
}

// In the form of raw_data, in units of this width.
Bytes bytes_of_elements(Builder& graph, const Tensor& tensor, const ExternalData& external,
                        Width unit) {
  using List = Tensor::List;
  if (tensor.is_external) return external_bytes(tensor, external);
  if (tensor.raw) return *tensor.raw;
  const List wide = is_real(tensor.type) ? List::doubles : List::int64s;
  const auto list = tensor.lists.find(
      unit == Width::i64 ? wide : (tensor.type == Type::float32 ? List::floats : List::int32s));
  if (list == tensor.lists.end()) return {};
  return filled(graph, list->second.size(), unit, [&](std::size_t i) { return list->second[i]; })
      .bytes();
}

}  // namespace

TypeInfo info_of(Type type) {
  using Kind = TypeInfo::Kind;
  static constexpr auto types = std::to_array<std::pair<Type, TypeInfo>>({
      {Type::float32, {"float32", Kind::real, 32, any_int64, "<f4"}},
      {Type::uint8, {"uint8", Kind::integer, 8, {0, 255}, "|u1"}},
      {Type::int8, {"int8", Kind::integer, 8, {-128, 127}, "|i1"}},
      {Type::uint16, {"uint16", Kind::integer, 16, {0, 65535}, "<u2"}},
      {Type::int16, {"int16", Kind::integer, 16, {-32768, 32767}, "<i2"}},
      {Type::int32, {"int32", Kind::integer, 32, {INT32_MIN, INT32_MAX}, "<i4"}},
      {Type::int64, {"int64", Kind::integer, 64, any_int64, "<i8"}},
      {Type::float16, {"float16", Kind::real, 16}},
      {Type::float64, {"float64", Kind::real, 64}},
      {Type::uint4, {"uint4", Kind::integer, 4, {0, 15}}},
      {Type::int4, {"int4", Kind::integer, 4, {-8, 7}}},
  });
  const auto* const row = std::ranges::find(types, type, &std::pair<Type, TypeInfo>::first);
  return row != types.end() ? row->second : TypeInfo();
}

double rounded_to(Type type, double value) {
  if (type == Type::float32) return static_cast<float>(value);
  if (type != Type::float16 || value == 0 || !std::isfinite(value)) return value;
  const int last_bit = std::max(std::ilogb(value), -14) - 10;
  const double nearest = std::ldexp(std::nearbyint(std::ldexp(value, -last_bit)), last_bit);
  return std::abs(nearest) > 65504 ? nearest * INFINITY : nearest;
}

std::int64_t rint(double value) {
  if (std::isnan(value)) throw Cut{"one of its constants is not a number"};
  return std::llrint(std::clamp(value, -0x1p61, 0x1p61));
}

importer::Integers Constant::integers() const {
  if (info_of(type).kind != TypeInfo::Kind::integer)
    throw Cut{
        fmt::format("it needs a constant of integers, and has one of {}", info_of(type).name)};
  return {elements, type == Type::uint8};
}

double Constant::real(std::size_t index) const {
  if (type == Type::float64) return std::bit_cast<double>(elements[index]);
  if (type == Type::float32 || type == Type::float16)
    return std::bit_cast<float>(static_cast<std::int32_t>(elements[index]));
  throw Cut{
      fmt::format("it needs a constant of real numbers, and has one of {}", info_of(type).name)};
}

whg1::IntArray array_of(Builder& graph, std::size_t size, Range range,
                        const std::function<std::int64_t(std::size_t)>& element) {
  return filled(graph, size, whg1::smallest_width(std::array{range.lo, range.hi}, Width::i8),
                element);
}

Constant integer_constant(Builder& graph, Type type, const Shape& shape,
                          const std::function<std::int64_t(std::size_t)>& element) {
  Constant constant{type, shape};
  constant.elements = array_of(graph, constant.size(),
                               info_of(type == Type::uint8 ? Type::int8 : type).range, element);
  return constant;
}

Constant real_constant(Builder& graph, Type type, const Shape& shape,
                       const std::function<double(std::size_t)>& element) {
  Constant constant{type, shape};
  const bool is_wide = type == Type::float64;
  constant.elements =
      filled(graph, constant.size(), is_wide ? Width::i64 : Width::i32, [&](std::size_t i) {
        const double value = rounded_to(type, element(i));
        return is_wide ? std::bit_cast<std::int64_t>(value)
                       : std::bit_cast<std::int32_t>(static_cast<float>(value));
      });
  return constant;
}

void check_shape(const Shape& shape) {
  require(shape.size() <= certifier::limits::foreign_axes,
          "a shape has {} axes, and this program's limit is {}", shape.size(),
          certifier::limits::foreign_axes);
  const auto is_valid = [](std::int64_t size) { return size >= 0 && size <= longest_axis; };
  require(std::ranges::all_of(shape, is_valid) && elements_of(shape) < std::int64_t{1} << 56U,
          "the shape {} is negative, or larger than any tensor can be", whg1::shape_text(shape));
}

Constant decoded(Builder& graph, const Tensor& tensor, const ExternalData& external) try {
  check_shape(tensor.shape);
  const TypeInfo type = info_of(tensor.type);
  const Constant constant{tensor.type, tensor.shape};
  if (type.kind == TypeInfo::Kind::unknown) return constant;
  const Width unit{static_cast<std::uint8_t>((type.bits + 7) / 8)};
  const Bytes bytes = bytes_of_elements(graph, tensor, external, unit);
  const std::size_t needed = (constant.size() * type.bits + 7) / 8;
  require(bytes.size() == needed, "its data has {} bytes, and {} of the shape {} needs {}",
          bytes.size(), type.name, whg1::shape_text(tensor.shape), needed);

  const whg1::IntArray units(bytes, unit);
  if (tensor.type == Type::float16)
    return real_constant(graph, tensor.type, tensor.shape,
                         [&](std::size_t i) { return value_of_float16(units[i]); });
  if (type.bits != 4 && tensor.type != Type::uint16) return {tensor.type, tensor.shape, units};
  return integer_constant(graph, tensor.type, tensor.shape, [&](std::size_t i) {
    const std::int64_t bits = type.bits == 4 ? units[i / 2] >> (i % 2 * 4) : units[i];
    return ((bits - type.range.lo) & (type.range.hi - type.range.lo)) + type.range.lo;
  });
} catch (const Refusal& refusal) {
  throw refusal.within(tensor.words());
}

}  // namespace wai::onnx
