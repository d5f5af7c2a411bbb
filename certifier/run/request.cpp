#include "certifier/run/request.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "report/printable.hpp"

namespace wai::certifier {
namespace {

void write_integers(report::JsonWriter& json, std::span<const std::int64_t> values) {
  json.begin_array();
  for (const std::int64_t value : values) json.decimal(value);
  json.end_array();
}

Array array_shaped(const json::Value& shape, Shapes shapes) {
  Array array{shape.integers_or_digits({0, std::numeric_limits<std::uint32_t>::max()})};
  if (shapes == Shapes::of_graph && array.shape.size() != 3)
    shape.refuse(
        fmt::format("a shape is [channels, height, width], not {} numbers{}", array.shape.size(),
                    array.shape.size() == 4
                        ? ". Leave out the batch and, if the data is channels-last, transpose it"
                        : ""));
  return array;
}

Array read_array(const json::Value& tensor, Shapes shapes) {
  Array array = array_shaped(tensor.at("shape"), shapes);
  const json::Value data = tensor.at("data");
  array.data = data.integers_or_digits();
  if (const std::int64_t wanted = whg1::elements_of(array.shape);
      std::ssize(array.data) != wanted) {
    data.refuse(fmt::format("the number of elements is {}; the shape {} takes {}",
                            array.data.size(), fmt::join(array.shape, "x"), wanted));
  }
  return array;
}

whg1::Tensor tensor_of(Array array) {
  const auto side = [&](std::size_t axis) {
    return static_cast<std::uint32_t>(array.shape.at(axis));
  };
  return {side(0), {side(1), side(2)}, std::move(array.data)};
}

}  // namespace

Array array_of(whg1::Tensor tensor) {
  return {{tensor.channels, tensor.size.height, tensor.size.width}, std::move(tensor.data)};
}

Decode decode_of(whg1::Request request) {
  Decode decode{.scalars = std::move(request.scalars)};
  for (whg1::Tensor& tensor : request.inputs) decode.inputs.push_back(array_of(std::move(tensor)));
  return decode;
}

whg1::Request request_for(Decode decode) {
  whg1::Request request{.scalars = std::move(decode.scalars)};
  for (Array& array : decode.inputs) request.inputs.push_back(tensor_of(std::move(array)));
  return request;
}

whg1::Tensor read_tensor(const json::Value& tensor) {
  return tensor_of(read_array(tensor, Shapes::of_graph));
}

whg1::Tensor read_shape(const json::Value& shape) {
  return tensor_of(array_shaped(shape, Shapes::of_graph));
}

Decode read_decode(const json::Value& decode, Shapes shapes) {
  Decode read;
  for (const json::Value tensor : decode.at("inputs").items())
    read.inputs.push_back(read_array(tensor, shapes));
  if (const auto scalars = decode.find("scalars")) {
    for (const std::int64_t value : scalars->integers_or_digits()) read.scalars.add(value);
  }
  return read;
}

void write_arrays(report::JsonWriter& json, std::span<const Array> arrays, Shapes shapes) {
  json.begin_array();
  for (const Array& array : arrays) {
    json.begin_object();
    if (array.name) json.key("name").string(report::valid_utf8(*array.name));
    write_integers(json.key("data"), array.data);
    // The standard's vectors have every integer as a string.
    json.key("shape").begin_array();
    for (const std::int64_t size : array.shape)
      shapes == Shapes::of_graph ? json.decimal(size) : json.number(size);
    json.end_array().end_object();
  }
  json.end_array();
}

void write_decode_members(report::JsonWriter& json, const Decode& decode, Shapes shapes) {
  write_arrays(json.key("inputs"), decode.inputs, shapes);
  write_integers(json.key("scalars"), decode.scalars);
}

}  // namespace wai::certifier
