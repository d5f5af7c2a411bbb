#include "certifier/run/request.hpp"

#include <fmt/format.h>

namespace wai::certifier {
namespace {

std::vector<std::int64_t> read_integers(const json::Value& list, Range allowed = any_int64) {
  std::vector<std::int64_t> values;
  for (const json::Value item : list.items()) values.push_back(item.integer_or_digits(allowed));
  return values;
}

void write_integers(report::JsonWriter& json, std::span<const std::int64_t> values) {
  json.begin_array();
  for (const std::int64_t value : values) json.string(std::to_string(value));
  json.end_array();
}

}  // namespace

whg1::Tensor read_tensor(const json::Value& tensor) {
  const json::Value shape = tensor.at("shape");
  const auto sides = read_integers(shape, {0, std::numeric_limits<std::uint32_t>::max()});
  if (sides.size() != 3) {
    shape.refuse(fmt::format("a shape is [channels, height, width], not {} numbers", sides.size()));
  }
  const json::Value data = tensor.at("data");
  whg1::Tensor result{static_cast<std::uint32_t>(sides[0]),
                      {static_cast<std::uint32_t>(sides[1]), static_cast<std::uint32_t>(sides[2])},
                      read_integers(data)};
  if (const UInt128 wanted = UInt128{result.channels} * result.plane();
      result.data.size() != wanted) {
    data.refuse(fmt::format("the number of elements is {}; the shape {}x{}x{} takes {}",
                            result.data.size(), sides[0], sides[1], sides[2], wanted));
  }
  return result;
}

std::vector<whg1::Tensor> read_tensors(const json::Value& list) {
  std::vector<whg1::Tensor> tensors;
  for (const json::Value tensor : list.items()) tensors.push_back(read_tensor(tensor));
  return tensors;
}

whg1::Request read_request(const json::Value& decode) {
  whg1::Request request{read_tensors(decode.at("inputs"))};
  if (const auto scalars = decode.find("scalars")) {
    for (const std::int64_t value : read_integers(*scalars)) request.scalars.add(value);
  }
  return request;
}

void write_tensors(report::JsonWriter& json, std::span<const whg1::Tensor> tensors) {
  json.begin_array();
  for (const whg1::Tensor& tensor : tensors) {
    write_integers(json.begin_object().key("data"), tensor.data);
    write_integers(json.key("shape"), std::array<std::int64_t, 3>{
                                          tensor.channels, tensor.size.height, tensor.size.width});
    json.end_object();
  }
  json.end_array();
}

void write_request_members(report::JsonWriter& json, const whg1::Request& request) {
  write_tensors(json.key("inputs"), request.inputs);
  write_integers(json.key("scalars"), request.scalars);
}

}  // namespace wai::certifier
