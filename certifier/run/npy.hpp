// NumPy's .npy files of integers.
#pragma once

#include "whg1/eval/decoder.hpp"

namespace wai::certifier {

// Any integer type, byte order and element order. The last three axes are channels, height and
// width; one that is missing counts as 1, and any before them must be 1. Throws a Refusal.
whg1::Tensor read_npy(Bytes file);

// As int64 of shape (channels, height, width). The result views the tensor.
whg1::Pieces write_npy(const whg1::Tensor& tensor);

}  // namespace wai::certifier
