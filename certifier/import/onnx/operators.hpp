// What each operator computes, listed under its file. Each gives its results to the Operation.
#pragma once

#include "certifier/import/onnx/operation.hpp"
#include "certifier/import/windows.hpp"

namespace wai::onnx {

// operators.cpp, which has the table of them all
void lower(Operation& op);
bool is_move(const Node& node);

// quantise.cpp
void lower_quantize(Operation& op);
void lower_dequantize(Operation& op);
void lower_dynamic_quantize(Operation& op);
// What a QuantizeLinear makes of any activation.
Scaling scaling_of_quantize(const Operation& op);
// The scale is that input, and the zero point the next. Without one, the type is `otherwise`.
Scaling scaling_at(const Operation& op, std::size_t position, Type otherwise);
// Of that input, by the two that follow it. The scales of a constant lie along `axis`.
Held dequantised(const Operation& op, std::size_t position, std::int64_t axis);
Weights weights_of(const Operation& op, const Constant& integers, const Constant* scales,
                   const Constant* zero_points, std::int64_t axis);
// Of a scaled or a pending value.
Activation quantised(const Operation& op, const Held& x, const Scaling& y);
// It stands for any stored integers of the type. An empty tensor counts as having no shape.
Activation further_input(const Operation& op, NameId name, const std::optional<Shape>& shape,
                         Type type);
// rq(x, ratio), with one ratio or one for each channel.
whg1::Requant requant_by(Builder& graph, std::span<const double> ratios);
Value requantised(Builder& graph, const Value& x, std::span<const double> ratios, const Output& y);
// A scaled value, as one that waits for another scale.
Pending pending_of(const Operation& op, const Activation& x);

// sums.cpp
void lower_conv(Operation& op);
void lower_conv_transpose(Operation& op);
void lower_matrix_product(Operation& op);
void lower_conv_integer(Operation& op);
void lower_matmul_integer(Operation& op);
// False unless this Add adds to the bias of a sum.
bool lower_added_bias(Operation& op);
// Has `sum` sum the activation, less that zero point, over the whole range of its type.
Value summed(Builder& graph, const Activation& x, std::int64_t zero_point,
             const std::function<Value(const Value&)>& sum);

// windows.cpp
void lower_average_pool(Operation& op);
void lower_global_average_pool(Operation& op);
void lower_reduce_mean(Operation& op);
void lower_max_pool(Operation& op);
// An attribute with so many sizes, each at least `least`, which is also their default.
Numbers sizes_of(const Operation& op, std::string_view name, std::size_t count, std::int64_t least);
// The operator's windows with these taps. A lone spatial axis stands in the columns.
importer::Windows windows_of(const Operation& op, const Shape& taps);
// With their outputs, and any padding that follows from the size.
importer::Windows windows_over(const Operation& op, const Shape& x, importer::Windows windows);
void expect_no_dilation(const importer::Windows& windows);
// Has `work` take [N, C, H, W] or [N, C, W] as the picture [N, H, W, C], and undoes that in what it
// gives.
Value as_picture(Builder& graph, Value x, const std::function<Value(const Value&)>& work);
// The same where it gives a sum, whose findings then name the model's own elements.
Value summed_as_picture(Builder& graph, const Value& x,
                        const std::function<Value(const Value&)>& sum);

// elementwise.cpp
void lower_add(Operation& op);
void lower_sub(Operation& op);
void lower_mul(Operation& op);
void lower_relu(Operation& op);
void lower_clip(Operation& op);
void lower_sigmoid(Operation& op);
void lower_tanh(Operation& op);
void lower_leaky_relu(Operation& op);
void lower_hard_sigmoid(Operation& op);
void lower_hard_swish(Operation& op);
void lower_softmax(Operation& op);

// moves.cpp
void lower_reshape(Operation& op);
void lower_transpose(Operation& op);
void lower_slice(Operation& op);
void lower_split(Operation& op);
void lower_gather(Operation& op);
void lower_depth_to_space(Operation& op);
void lower_space_to_depth(Operation& op);
void lower_resize(Operation& op);
// Of an Identity, Reshape, Flatten, Squeeze or Unsqueeze.
Shape shape_after_reshape(const Operation& op, const Shape& x);

// joins.cpp
void lower_concat(Operation& op);
void lower_pad(Operation& op);

// constants.cpp
void lower_constant(Operation& op);
void lower_shape(Operation& op);
void lower_cast(Operation& op);

}  // namespace wai::onnx
