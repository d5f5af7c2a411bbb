// What a node of an imported graph stands for in the foreign file. WHG1 has no room for it.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "whg1/operators.hpp"

namespace wai::whg1 {

// Of a foreign tensor, whose elements are in row-major order.
using Shape = std::vector<std::int64_t>;

// The product of sizes that are not negative, held at 2^62.
std::int64_t elements_of(const Shape& shape);
// The same of the axes on one side of this one.
std::int64_t elements_before(const Shape& shape, std::size_t axis);
std::int64_t elements_after(const Shape& shape, std::size_t axis);
// Of the element at this row-major position.
Shape index_at(std::int64_t position, Shape shape);
// "[1, 49, 10, 1]"
std::string shape_text(const Shape& shape);

struct ForeignOperator {
  std::uint32_t position = 0;
  std::string type;
  std::string name;        // the file's own text
  std::string short_name;  // for messages; a converter joins the names of all that it fused
  Shape shape{};           // of its first output

  // "operator 3 (CONV_2D, `stem/Relu`)"
  std::string words() const;
};

// What a target's limits read of a sum.
struct SumShape {
  Axis rows{};  // a dilated kernel counts with its gaps
  Axis columns{};
  Size input{};  // zero unless it is stated
  Size output{};
  std::int64_t channels = 1;  // of the input or the output, whichever has more
  std::int64_t terms = 1;
};

// A convolution or a fully connected operator, as its file has it.
struct ForeignSum {
  enum class Kind : std::uint8_t { convolution, depthwise, matrix };

  Kind kind;
  Range type;  // of the stored integers that it reads
  bool has_32_bit_bias = false;
  bool is_wide = false;  // the format's own kernel sums in 64 bits
};

// A channel, a row and a column.
using GraphIndex = std::array<std::int64_t, 3>;

struct Origin {
  enum class Duty : std::uint8_t {
    lowering,  // no runtime computes it, so it breaks no condition
    kernel,
    inner_step,  // the kernel's, but another rounding of it may leave the operator's result the
                 // same
    average,     // the sum is the kernel's, and the multiplier stands for its exact division
    bare_sum,    // the sum is the kernel's, and a later node of the lowering scales it
  };

  std::shared_ptr<const ForeignOperator> op{};
  Duty duty = Duty::lowering;
  std::int64_t zero_point = 0;  // which the kernel adds to the node's result
  std::uint32_t zero_bits = 0;  // at the low end of each rq.t of an inner step
  // Its result may be any value of its certified interval, since runtimes differ in what leads to
  // it. No proof looks behind it.
  bool is_any_value = false;
  // It reads what a runtime may requantise otherwise than we do.
  bool follows_float_step = false;
  // Of a sum that the kernel forms. Its node may have further weights of zero, a kernel that stands
  // for flattening, or its rows and columns exchanged.
  std::optional<SumShape> shape{};
  std::optional<ForeignSum> sum{};
  // The model's own index of an element that a sum reads, and writes. Either may be empty.
  std::function<Shape(GraphIndex)> input_index{};
  std::function<Shape(GraphIndex)> output_index{};
};

using SharedOrigin = std::shared_ptr<const Origin>;

// False for a node that is not imported.
inline bool has_duty(const Origin* origin, Origin::Duty duty) {
  return origin != nullptr && origin->duty == duty;
}

inline bool is_any_value(const SharedOrigin& origin) { return origin && origin->is_any_value; }

inline std::shared_ptr<const ForeignOperator> operator_of(const SharedOrigin& origin) {
  return origin ? origin->op : nullptr;
}

// "node 5 (conv)", after its operator if it has an origin.
std::string node_words(NodeId id, std::string_view op, const SharedOrigin& origin);

}  // namespace wai::whg1
