// onnx/ imports an ONNX file, as the lowering onnx/1. Start at import.cpp, which goes through the
// model. file.hpp reads the protobuf and constant.hpp decodes its tensors. held.hpp has the kinds
// of value that a name can hold, wiring.hpp what follows from its readers, and operation.hpp one
// operator's view of both. operators.hpp lists the rest.
#pragma once

#include "certifier/set/foreign.hpp"

namespace wai::onnx {

// Each throws a Refusal with the place.

// Calls `read` once for each file of external data, with its location.
void for_each_external_file(Bytes model, const std::function<void(std::string_view)>& read);

// `external` has each of those files. The result views all the bytes.
certifier::Foreign import_model(Bytes model, const std::map<std::string_view, Bytes>& external);

}  // namespace wai::onnx
