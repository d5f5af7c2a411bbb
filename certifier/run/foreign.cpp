#include "certifier/run/foreign.hpp"

#include <fmt/format.h>

#include "certifier/run/npy.hpp"
#include "whg1/refusal.hpp"

namespace wai::certifier {
namespace {

std::string_view order_hint(whg1::Shape given, const whg1::Shape& wanted) {
  if (given.size() < 3) return "";
  if (given.size() < wanted.size()) given.insert(given.begin(), wanted.size() - given.size(), 1);
  if (given == wanted) return "";
  for (const std::string_view hint :
       {". It looks channels-first, but the model takes channels last; transpose it",
        ". It looks channels-last, but the model takes channels first; transpose it"}) {
    std::rotate(given.end() - 3, given.end() - 2, given.end());
    if (given == wanted) return hint;
  }
  return "";
}

void check_input(const ForeignInput& input, const Array& given) {
  if (given.shape != input.shape) {
    throw Refusal(
        Code::model_mismatch, "",
        fmt::format("its shape is {}; the model takes {}{}", whg1::shape_text(given.shape),
                    whg1::shape_text(input.shape), order_hint(given.shape, input.shape)));
  }
  for (std::size_t i = 0; i < given.data.size(); ++i) {
    if (input.range.holds(given.data[i])) continue;
    throw Refusal(Code::field_range, "",
                  fmt::format("element {} is {}, and its type holds only [{}, {}]", i,
                              given.data[i], input.range.lo, input.range.hi));
  }
}

}  // namespace

whg1::Request request_for(const Foreign& model, const Decode& decode) {
  if (decode.inputs.size() != model.inputs.size()) {
    throw Refusal(Code::model_mismatch, "",
                  fmt::format("the number of inputs is {}; the model takes {}",
                              decode.inputs.size(), model.inputs.size()));
  }
  const whg1::Graph& graph = model.loaded.graph;
  whg1::Request request{.scalars = decode.scalars};
  for (std::size_t k = 0; k < model.inputs.size(); ++k) {
    const std::vector<std::int64_t>& given = decode.inputs[k].data;
    try {
      check_input(model.inputs[k], decode.inputs[k]);
    } catch (const Refusal& refusal) {
      throw refusal.within(fmt::format("input {}", k));
    }
    if (!model.inputs[k].places.valid()) continue;
    const whg1::Input& input = graph.inputs.at(request.inputs.size());
    whg1::Tensor tensor{graph.tensors[input.tensor].channels, input.max_size};
    tensor.data.resize(given.size());
    const std::vector<std::size_t>& places = model.inputs[k].places.get();
    for (std::size_t i = 0; i < given.size(); ++i) tensor.data.at(places.at(i)) = given[i];
    request.inputs.push_back(std::move(tensor));
  }
  return request;
}

Decode decode_of(const Foreign& model, const whg1::Request& request) {
  Decode decode;
  std::size_t next = 0;
  for (const ForeignInput& input : model.inputs) {
    Array& array = decode.inputs.emplace_back(Array{input.shape});
    if (!input.places.valid()) {
      array.data.resize(static_cast<std::size_t>(whg1::elements_of(input.shape)));
      continue;
    }
    const whg1::Tensor& tensor = request.inputs.at(next++);
    for (const std::size_t place : input.places.get()) array.data.push_back(tensor.data.at(place));
  }
  return decode;
}

std::optional<std::string> runtime_input(const ForeignInput& input, const Array& stored) {
  if (input.runtime_type.empty()) return std::nullopt;
  const auto size = static_cast<std::size_t>(input.runtime_type.back() - '0');
  std::string file = npy_header(input.runtime_type, stored.shape);
  for (const std::int64_t value : stored.data) {
    std::int64_t bits = value;
    if (const auto& end = input.float_end)
      bits = std::bit_cast<std::uint32_t>(static_cast<float>(end->real_of(value)));
    file.append(reinterpret_cast<const char*>(&bits), size);
  }
  return file;
}

}  // namespace wai::certifier
