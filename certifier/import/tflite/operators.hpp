// What each operator computes, listed under its file. Each gives its result to the Operation.
#pragma once

#include "certifier/import/tflite/operation.hpp"

namespace wai::tflite {

// windows.cpp
void lower_conv(const Operation& op);
void lower_depthwise_conv(const Operation& op);
void lower_transpose_conv(const Operation& op);
void lower_fully_connected(const Operation& op);
void lower_average_pool(const Operation& op);
void lower_max_pool(const Operation& op);
void lower_mean(const Operation& op);

// elementwise.cpp
void lower_add(const Operation& op);
void lower_sub(const Operation& op);
void lower_mul(const Operation& op);
void lower_quantize(const Operation& op);
void lower_relu(const Operation& op, float least, float most);
void lower_leaky_relu(const Operation& op);
void lower_logistic(const Operation& op);
void lower_tanh(const Operation& op);
void lower_hard_swish(const Operation& op);
// Holds a QUANTIZE to its form, and gives its scale.
Scale scale_of_quantize(const Operation& op);

// moves.cpp
void lower_concatenation(const Operation& op);
void lower_pad(const Operation& op);
void lower_pad_with_value(const Operation& op);
void lower_reshape(const Operation& op);
void lower_transpose(const Operation& op);
void lower_strided_slice(const Operation& op);
void lower_resize(const Operation& op);
void lower_shape(const Operation& op);
void lower_pack(const Operation& op);
// Holds a RESHAPE, SQUEEZE or EXPAND_DIMS to its form, and gives its shape.
Shape shape_of_reshape(const Operation& op);

// tail.cpp. What `run` does for an operator of a tail. It throws a Cut for one that it stops at.
using TailStep = std::function<void(certifier::Array&)>;
TailStep tail_step(const Operation& op);

}  // namespace wai::tflite
