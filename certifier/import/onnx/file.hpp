// An ONNX file as plain data, which views its bytes.
#pragma once

#include "certifier/import/builder.hpp"

namespace wai::onnx {

using whg1::elements_of;
using whg1::Shape;
// Each name that the graph defines has one.
using NameId = importer::ForeignTensorId;

// Each has its code in the file, which may hold any other too.
enum class Type : std::int64_t {
  float32 = 1,
  uint8,
  int8,
  uint16,
  int16,
  int32,
  int64,
  float16 = 10,
  float64,
  uint4 = 21,
  int4
};

// A tensor as the file holds it. constant.hpp decodes it.
struct Tensor {
  enum class List : std::uint8_t { floats = 4, int32s, int64s = 7, doubles = 10 };

  std::string_view name{};
  Type type{};
  Shape shape{};
  std::optional<Bytes> raw{};
  std::map<List, std::vector<std::int64_t>> lists{};  // a real number is held as its bits
  bool is_external = false;
  std::map<std::string_view, std::string_view> external{};

  std::string_view location() const;
  // "tensor `stem.weight`", with its location if it has one.
  std::string words() const;
};

// A field that the file leaves out is 0 or empty.
struct Attribute {
  std::int64_t integer = 0;
  std::int64_t real = 0;  // the bits of a float32, as each of `reals` is
  std::string_view text{};
  std::vector<std::int64_t> integers{};
  std::vector<std::int64_t> reals{};
  std::optional<std::size_t> tensor{};  // among the file's
};

struct Node {
  std::shared_ptr<whg1::ForeignOperator> origin;
  std::string_view type{};  // empty if its domain gives that name another meaning
  std::string_view domain{};
  // Nothing for one that is left out.
  std::vector<std::optional<NameId>> inputs{};
  std::vector<std::optional<NameId>> outputs{};
  std::map<std::string_view, Attribute> attributes{};

  bool is(std::initializer_list<std::string_view> types) const {
    return std::ranges::count(types, type) != 0;
  }
};

// What the graph's inputs, outputs or value_info say of a name.
struct Declaration {
  struct Dimension {
    std::int64_t size = 0;  // below 1 if it is open
    std::string_view name{};
  };

  Type type{};
  std::optional<std::vector<Dimension>> dimensions{};
};

struct Name {
  std::string_view text;
  Declaration declared{};
  std::optional<std::size_t> tensor{};  // of an initializer
  std::optional<std::size_t> writer{};  // among the nodes
};

// No name is defined twice, or read before it is defined.
struct File {
  Table<NameId, Name> names;
  std::vector<Tensor> tensors;
  std::vector<NameId> inputs;  // but for initializers
  std::vector<NameId> outputs;
  std::vector<Node> nodes;
};

// Whether an operator of this type reads or writes quantised tensors.
bool is_quantised_type(std::string_view type);

// Throws a Refusal with the place.
File read_file(Bytes bytes, importer::Budget& budget);

}  // namespace wai::onnx
