// Element types, and tensors whose elements are known.
#pragma once

#include "certifier/import/onnx/file.hpp"

namespace wai::onnx {

struct TypeInfo {
  enum class Kind : std::uint8_t { unknown, integer, real };

  std::string_view name = "a type that we do not read";
  Kind kind = Kind::unknown;
  std::size_t bits = 0;
  Range range = any_int64;
  std::string_view numpy_name{};  // empty if we write no witness in it
};
TypeInfo info_of(Type type);
inline bool is_real(Type type) { return info_of(type).kind == TypeInfo::Kind::real; }
// The four types of a stored value.
inline bool can_be_stored(Type type) { return type >= Type::uint8 && type <= Type::int16; }

// The nearest value of a real type.
double rounded_to(Type type, double value);
// With a tie to even, and held within 62 bits. Throws a Cut for a NaN.
std::int64_t rint(double value);

// Each accessor throws a Cut for a type that has no such elements.
struct Constant {
  Type type;
  Shape shape;
  // A real number is held as the bits of a float64, or else of a float32.
  whg1::IntArray elements{};

  std::size_t size() const { return static_cast<std::size_t>(elements_of(shape)); }
  importer::Integers integers() const;
  double real(std::size_t index) const;
};

// As wide as the range needs.
whg1::IntArray array_of(importer::Builder& graph, std::size_t size, Range range,
                        const std::function<std::int64_t(std::size_t)>& element);
// Each integer must fit the type, and each real number is rounded to it.
Constant integer_constant(importer::Builder& graph, Type type, const Shape& shape,
                          const std::function<std::int64_t(std::size_t)>& element);
Constant real_constant(importer::Builder& graph, Type type, const Shape& shape,
                       const std::function<double(std::size_t)>& element);

// The files of a model's external data, by their locations.
using ExternalData = std::map<std::string_view, Bytes>;

// Throws a Refusal that names the tensor.
Constant decoded(importer::Builder& graph, const Tensor& tensor, const ExternalData& external);
// Throws a Refusal past this program's limits on a shape.
void check_shape(const Shape& shape);

}  // namespace wai::onnx
