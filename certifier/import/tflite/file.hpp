// A .tflite file as plain data, which views its bytes.
#pragma once

#include "certifier/import/builder.hpp"

namespace wai::tflite {

using importer::ForeignTensorId;
using whg1::elements_of;
using whg1::Shape;

// Each has its code in the file, which may hold any other too.
enum class Type : std::int8_t { float32, float16, int32, uint8, int64, int16 = 7, int8 = 9 };

struct TypeInfo {
  std::string_view name = "an unknown type";
  std::size_t size = 0;  // of an element
  std::string_view numpy_name{};
  Range range = any_int64;
};
TypeInfo info_of(Type type);

struct Tensor {
  ForeignTensorId id;
  std::string_view name;
  Type type;
  Shape shape;
  whg1::IntArray signature{};
  Bytes data{};  // of a constant
  Bytes scales{};
  whg1::IntArray zero_points{};
  bool is_special = false;  // variable, sparse, stored elsewhere, or quantised in another way

  // It follows from a size that the file leaves open and a cut decides, for which its shape holds a
  // mere 1.
  bool has_guessed_shape = false;

  // Whether the file leaves the size of this axis to the runtime.
  bool is_open(std::size_t axis) const { return axis < signature.size() && signature[axis] == -1; }
  bool has_open_axis(std::size_t first = 0) const {
    for (std::size_t axis = first; axis < shape.size(); ++axis) {
      if (is_open(axis)) return true;
    }
    return false;
  }
  bool is_constant() const { return !data.empty(); }
  std::size_t scale_count() const { return scales.size() / sizeof(float); }
  float scale(std::size_t index) const { return whg1::load_element<float>(scales.data(), index); }
  // Of a constant of an integer type.
  importer::Integers integers() const {
    return {{data, whg1::Width{static_cast<std::uint8_t>(info_of(type).size)}},
            type == Type::uint8};
  }
  // "tensor 7 (`stem/weights`)"
  std::string words() const;
};

// The fields of every operator's options. One that an operator lacks is 0.
struct Options {
  struct Pair {
    std::int64_t height = 0;
    std::int64_t width = 0;
  };

  std::int8_t padding = 0;
  std::int8_t activation = 0;
  Type bias_type{};
  Pair stride{};
  Pair dilation{};
  Pair filter{};
  std::int64_t axis = 0;
  float factor = 0;  // alpha or beta
  bool keeps_dims = false;
  bool pot_scale_int16 = false;
  bool aligns_corners = false;
  bool has_half_pixel_centers = false;
  std::int32_t begin_mask = 0;
  std::int32_t end_mask = 0;
  std::int32_t shrink_axis_mask = 0;
  std::string_view unsupported{};  // the name of a field that is set, and makes a cut
};

struct Operator {
  std::shared_ptr<whg1::ForeignOperator> origin;
  std::string_view custom_name;
  std::vector<std::optional<ForeignTensorId>> inputs{};  // nothing for one that is left out
  std::vector<ForeignTensorId> outputs{};
  Options options{};

  const std::string& type() const { return origin->type; }
};

// Subgraph 0. Every position in it is in range, and no tensor is read before it has a value, except
// by a custom operator.
struct File {
  Table<ForeignTensorId, Tensor> tensors;
  std::vector<ForeignTensorId> inputs;
  std::vector<ForeignTensorId> outputs;
  std::vector<Operator> operators;
  std::size_t subgraphs = 1;
};

// Throws a Refusal with the place.
File read_file(Bytes bytes, importer::Budget& budget);

}  // namespace wai::tflite
