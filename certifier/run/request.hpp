// The JSON of a decode, as `run`, a witness and a conformance vector have it.
#pragma once

#include "certifier/json/document.hpp"
#include "report/json_writer.hpp"
#include "whg1/eval/decoder.hpp"

namespace wai::certifier {

// Each throws a Refusal with a JSON pointer. An integer is a number or a string of digits.

// {"data": [...], "shape": [c, h, w]}
whg1::Tensor read_tensor(const json::Value& tensor);
std::vector<whg1::Tensor> read_tensors(const json::Value& list);
// An object with "inputs" and, unless there are none, "scalars".
whg1::Request read_request(const json::Value& decode);

void write_tensors(report::JsonWriter& json, std::span<const whg1::Tensor> tensors);
// The members "inputs" and "scalars" of an object that the caller has begun.
void write_request_members(report::JsonWriter& json, const whg1::Request& request);

}  // namespace wai::certifier
