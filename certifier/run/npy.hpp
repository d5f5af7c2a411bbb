// NumPy's .npy files of integers.
#pragma once

#include "certifier/run/request.hpp"

namespace wai::certifier {

struct ElementType {
  std::size_t bytes = 1;
  bool is_signed = true;
  bool big_endian = false;

  // Within 64 signed bits.
  Range range() const;
  // "<i2", and "int16_t"
  std::string numpy_name() const;
  std::string c_name() const;
};

// Little-endian, and signed unless that takes more bytes.
ElementType narrowest_type(Range range);
// With no header.
std::string bare_elements(const Array& array, ElementType type);
std::vector<std::int64_t> read_bare_elements(Bytes file, ElementType type);

// Any integer type, byte order and element order. For a graph, the last three axes are channels,
// height and width; one that is missing counts as 1, and any before them must be 1. Throws a
// Refusal.
Array read_npy(Bytes file, Shapes shapes);

// All that comes before the elements, whose type is as NumPy names it.
std::string npy_header(std::string_view type, const whg1::Shape& shape);
// As int64. The result views the array.
whg1::Pieces write_npy(const Array& array);

}  // namespace wai::certifier
