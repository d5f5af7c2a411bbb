// NumPy's .npy files of integers.
#pragma once

#include "certifier/run/request.hpp"

namespace wai::certifier {

// Any integer type, byte order and element order. For a graph, the last three axes are channels,
// height and width; one that is missing counts as 1, and any before them must be 1. Throws a
// Refusal.
Array read_npy(Bytes file, Shapes shapes);

// All that comes before the elements, whose type is as NumPy names it.
std::string npy_header(std::string_view type, const whg1::Shape& shape);
// As int64. The result views the array.
whg1::Pieces write_npy(const Array& array);

}  // namespace wai::certifier
