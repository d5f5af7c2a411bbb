// What a name of the model can hold.
#pragma once

#include <cmath>

#include "certifier/import/elementwise.hpp"
#include "certifier/import/onnx/constant.hpp"

namespace wai::onnx {

using importer::Output;
using importer::Value;

// A dequantised constant.
struct Weights {
  Shape shape;
  whg1::IntArray integers;  // less their zero points
  std::shared_ptr<const std::vector<double>> scales;
  // The scales take turns for so many elements each, until a move lists the position of each
  // element's scale.
  std::size_t run = 1;
  std::optional<whg1::IntArray> listed{};

  std::size_t scale_position(std::size_t index) const {
    return listed ? static_cast<std::size_t>((*listed)[index]) : index / run % scales->size();
  }
  double scale(std::size_t index) const { return (*scales)[scale_position(index)]; }
};

// A stored integer q stands for scale * (q - zero_point).
struct Scaling {
  Type type;
  double scale = 1;
  std::int64_t zero_point = 0;

  bool operator==(const Scaling&) const = default;
};

// Stored integers that the model computes.
struct Activation {
  // What has been done since they came into the graph, apart from moving them.
  enum class Past : std::uint8_t { nothing, rectified, requantised };

  Type type;
  std::optional<Value> value{};     // nothing if the file gives no shape
  std::optional<Scaling> scaled{};  // once they are dequantised
  Past past = Past::nothing;
  bool is_float_input = false;  // which has not yet reached its QuantizeLinear
};

// Of a convolution or a matrix product. The graph's channels are its own.
struct Sum {
  Value value;
  std::vector<double> units;  // what 1 stands for in each channel
  std::size_t axes_after_channels = 0;
  std::vector<std::int64_t> bias{};
  bool takes_added_bias = true;
};

// A real result that waits for its output's scale.
struct Pending {
  importer::SharedOperator op;
  std::optional<Shape> shape;
  std::function<Value(double scale, const Output&)> quantised;
  std::shared_ptr<const Sum> sum{};  // if it is one, and has not been clipped
  double low = -INFINITY;
  double high = INFINITY;
};

// Anything else. A few operators know more of some.
struct Unknown {
  enum class Kind : std::uint8_t {
    other,
    integer_sum,
    cast_sum,
    after_softmax,
    dynamic_scale,
    dynamic_zero_point
  };

  Kind kind = Kind::other;
  std::optional<Value> given{};  // by `run` in its place
  NameId name{};
  std::optional<Shape> shape{};  // as the file declares it
};

using Held = std::variant<Unknown, Constant, Weights, Activation, Pending>;

std::optional<Shape> shape_of(const Held& held);
// The integers that `run` gives for it, if the graph has them.
std::optional<Value> integers_of(const Held& held);
bool is(const Held& held, Unknown::Kind kind);
inline bool is_constant(const Held& held) {
  return std::holds_alternative<Constant>(held) || std::holds_alternative<Weights>(held);
}

}  // namespace wai::onnx
