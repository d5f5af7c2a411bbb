// Between a foreign model's own tensors and those of its graph before any cut.
#pragma once

#include "certifier/run/request.hpp"

namespace wai::certifier {

// Throws a Refusal with the standard's code if the model does not take these inputs.
whg1::Request request_for(const Foreign& model, const Decode& decode);

// The other way. An input that the graph does not read is all zeros.
Decode decode_of(const Foreign& model, const whg1::Request& request);

// The same input as the model's own runtime takes it: a .npy file. Nothing if its type is unknown.
std::optional<std::string> runtime_input(const ForeignInput& input, const Array& stored);

}  // namespace wai::certifier
