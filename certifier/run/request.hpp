// The JSON of a decode, as `run`, a witness and a conformance vector have it.
#pragma once

#include "certifier/json/document.hpp"
#include "certifier/set/foreign.hpp"
#include "report/json_writer.hpp"

namespace wai::certifier {

// A graph's tensors are [channels, height, width], and a foreign model's have their own shapes.
enum class Shapes : std::uint8_t { of_graph, any };

// As a user gives it.
struct Decode {
  std::vector<Array> inputs{};
  whg1::ScalarValues scalars{};
};

Array array_of(whg1::Tensor tensor);
Decode decode_of(whg1::Request request);
// Its shapes are those of a graph.
whg1::Request request_for(Decode decode);

// Each throws a Refusal with a JSON pointer. An integer is a number or a string of digits.

// {"data": [...], "shape": [c, h, w]}
whg1::Tensor read_tensor(const json::Value& tensor);
// [c, h, w], as a tensor with no data.
whg1::Tensor read_shape(const json::Value& shape);
// An object with "inputs" and, unless there are none, "scalars".
Decode read_decode(const json::Value& decode, Shapes shapes);

void write_arrays(report::JsonWriter& json, std::span<const Array> arrays, Shapes shapes);
// The members "inputs" and "scalars" of an object that the caller has begun.
void write_decode_members(report::JsonWriter& json, const Decode& decode, Shapes shapes);

}  // namespace wai::certifier
