// tflite/ imports a TensorFlow Lite file, as the lowering tflite/1. Start at import.cpp, which says
// what becomes of each operator and has their one table. file.hpp reads the FlatBuffer,
// operation.hpp has the rules that all operators share, and operators.hpp lists the rest.
#pragma once

#include "certifier/set/foreign.hpp"

namespace wai::tflite {

// The result views the bytes. Throws a Refusal with the place.
certifier::Foreign import_model(Bytes bytes);

}  // namespace wai::tflite
