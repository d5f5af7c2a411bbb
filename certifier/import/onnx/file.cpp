#include "certifier/import/onnx/file.hpp"

#include <protozero/pbf_reader.hpp>

#include <unordered_map>

#include "certifier/import/rules.hpp"
#include "report/printable.hpp"

namespace wai::onnx {
namespace {

using importer::require;
using importer::short_name;
using Field = protozero::pbf_reader;
using Wire = protozero::pbf_wire_type;

// About what a message, and a name in a list, take in memory until the model is lowered.
constexpr std::int64_t bytes_per_message = 256;
constexpr std::int64_t bytes_per_name = 512;
constexpr std::size_t longest_type = 200;

bool is_default_domain(std::string_view domain) { return domain.empty() || domain == "ai.onnx"; }

bool has_standard_meaning(std::string_view domain, std::string_view type) {
  return is_default_domain(domain) || (domain == "com.microsoft" && is_quantised_type(type));
}

// Reads the messages, with names as text. Each case is a field's number.
class Messages {
 public:
  using Declared = std::pair<std::string_view, Declaration>;
  struct Wires {
    std::vector<std::string_view> inputs;
    std::vector<std::string_view> outputs;
  };

  File file;
  std::vector<std::size_t> initializers;
  std::vector<Wires> wires;  // of each node
  std::vector<Declared> inputs;
  std::vector<Declared> outputs;
  std::vector<Declared> others;

  Messages(std::string_view bytes, importer::Budget& budget)
      : start_(bytes.data()), budget_(budget) {
    try {
      read_model(bytes);
    } catch (const protozero::end_of_buffer_exception&) {
      refuse("the field that starts here is cut off, or longer than what holds it");
    } catch (const protozero::exception&) {
      refuse("this is not well-formed protobuf");
    }
  }

 private:
  [[noreturn]] void refuse(std::string_view fault) const {
    throw Refusal({}, fmt::format("byte {}", offset_),
                  fmt::format("it is a damaged ONNX model: {}; fetch or write it again", fault));
  }

  // Skips each field that `read` leaves alone.
  void each_field(std::string_view message, const auto& read) {
    budget_.spend(bytes_per_message);
    for (Field field(message.data(), message.size()); field.length() != 0;) {
      offset_ = field.data().data() - start_;
      field.next();
      const std::size_t left = field.length();
      read(field);
      if (field.length() == left) field.skip();
    }
  }

  void expect(const Field& field, Wire wire) const {
    if (field.wire_type() != wire)
      refuse(fmt::format("field {} has the wrong wire type", field.tag()));
  }

  std::int64_t number(Field& field, Wire wire = Wire::varint) const {
    expect(field, wire);
    if (wire == Wire::fixed32) return field.get_sfixed32();
    return wire == Wire::fixed64 ? field.get_sfixed64() : field.get_int64();
  }

  std::string_view text(Field& field) const {
    expect(field, Wire::length_delimited);
    const protozero::data_view view = field.get_view();
    return {view.data(), view.size()};
  }

  void add_numbers(Field& field, std::vector<std::int64_t>& numbers, Wire wire = Wire::varint) {
    const auto add = [&](const auto& all) {
      for (const std::int64_t one : all) {
        budget_.spend(sizeof(one));
        numbers.push_back(one);
      }
    };
    if (field.wire_type() != Wire::length_delimited) return add(std::array{number(field, wire)});
    if (wire == Wire::fixed32) return add(field.get_packed_sfixed32());
    return wire == Wire::fixed64 ? add(field.get_packed_sfixed64()) : add(field.get_packed_int64());
  }

  // Reads the message in that field, if this is it.
  void inside(Field& field, std::uint32_t tag, const auto& read) {
    if (field.tag() == tag) each_field(text(field), read);
  }

  void read_model(std::string_view bytes) {
    bool has_graph = false;
    bool has_operator_set = false;
    each_field(bytes, [&](Field& field) {
      has_graph = has_graph || field.tag() == 7;
      if (field.tag() == 7) read_graph(text(field));
      if (field.tag() != 8) return;
      std::string_view domain;
      each_field(text(field), [&](Field& own) {
        if (own.tag() == 1) domain = text(own);
      });
      has_operator_set = has_operator_set || is_default_domain(domain);
    });
    offset_ = std::ssize(bytes);
    if (!has_graph) refuse("it ends here, and has no graph");
    if (!has_operator_set) refuse("it ends here, and has no opset_import for the default domain");
  }

  void read_graph(std::string_view message) {
    each_field(message, [&](Field& field) {
      if (field.tag() == 1) read_node(text(field));
      if (field.tag() == 5) initializers.push_back(read_tensor(text(field)));
      if (field.tag() == 11) inputs.push_back(read_value(text(field)));
      if (field.tag() == 12) outputs.push_back(read_value(text(field)));
      if (field.tag() == 13) others.push_back(read_value(text(field)));
    });
  }

  void read_node(std::string_view message) {
    Node node{std::make_shared<whg1::ForeignOperator>()};
    node.origin->position = static_cast<std::uint32_t>(file.nodes.size());
    const std::ptrdiff_t start = offset_;
    Wires& own = wires.emplace_back();
    each_field(message, [&](Field& field) {
      if (field.tag() <= 2) budget_.spend(field.tag() == 1 ? sizeof(Name) : bytes_per_name);
      if (field.tag() == 1) own.inputs.push_back(text(field));
      if (field.tag() == 2) own.outputs.push_back(text(field));
      if (field.tag() == 3) node.origin->name = text(field);
      if (field.tag() == 4) node.type = text(field);
      if (field.tag() == 5 && !node.attributes.insert(read_attribute(text(field))).second)
        refuse("an operator has this attribute twice");
      if (field.tag() == 7) node.domain = text(field);
    });
    offset_ = start;
    if (node.type.empty() || node.type.size() > longest_type)
      refuse(fmt::format("an operator's op_type must have 1 to {} bytes", longest_type));
    node.origin->type = node.type;
    node.origin->short_name = short_name(node.origin->name);
    if (!has_standard_meaning(node.domain, node.type)) node.type = {};
    file.nodes.push_back(std::move(node));
  }

  std::pair<std::string_view, Attribute> read_attribute(std::string_view message) {
    std::string_view name;
    Attribute attribute;
    each_field(message, [&](Field& field) {
      if (field.tag() == 1) name = text(field);
      if (field.tag() == 2) attribute.real = number(field, Wire::fixed32);
      if (field.tag() == 3) attribute.integer = number(field);
      if (field.tag() == 4) attribute.text = text(field);
      if (field.tag() == 5) attribute.tensor = read_tensor(text(field));
      if (field.tag() == 7) add_numbers(field, attribute.reals, Wire::fixed32);
      if (field.tag() == 8) add_numbers(field, attribute.integers);
    });
    return {name, std::move(attribute)};
  }

  std::size_t read_tensor(std::string_view message) {
    using List = Tensor::List;
    Tensor tensor;
    budget_.spend(bytes_per_name);
    each_field(message, [&](Field& field) {
      if (field.tag() == 1) add_numbers(field, tensor.shape);
      if (field.tag() == 2) tensor.type = Type{number(field)};
      if (field.tag() == 8) tensor.name = text(field);
      if (field.tag() == 9) tensor.raw = bytes_of(text(field));
      if (field.tag() == 13) read_external_entry(text(field), tensor);
      if (field.tag() == 14) tensor.is_external = number(field) == 1;
      for (const auto& [list, wire] : {std::pair(List::floats, Wire::fixed32),
                                       {List::int32s, Wire::varint},
                                       {List::int64s, Wire::varint},
                                       {List::doubles, Wire::fixed64}}) {
        if (field.tag() == static_cast<std::uint32_t>(list))
          add_numbers(field, tensor.lists[list], wire);
      }
    });
    file.tensors.push_back(std::move(tensor));
    return file.tensors.size() - 1;
  }

  void read_external_entry(std::string_view message, Tensor& tensor) {
    std::string_view key;
    std::string_view value;
    each_field(message, [&](Field& field) {
      if (field.tag() == 1) key = text(field);
      if (field.tag() == 2) value = text(field);
    });
    tensor.external[key] = value;
  }

  Declared read_value(std::string_view message) {
    Declared value;
    each_field(message, [&](Field& field) {
      if (field.tag() == 1) value.first = text(field);
      inside(field, 2, [&](Field& type) {
        inside(type, 1, [&](Field& tensor_type) {
          if (tensor_type.tag() == 1) value.second.type = Type{number(tensor_type)};
          if (tensor_type.tag() == 2) value.second.dimensions = read_shape(text(tensor_type));
        });
      });
    });
    return value;
  }

  std::vector<Declaration::Dimension> read_shape(std::string_view message) {
    std::vector<Declaration::Dimension> dimensions;
    each_field(message, [&](Field& field) {
      if (field.tag() == 1) dimensions.emplace_back();
      inside(field, 1, [&](Field& own) {
        // The two are a oneof, of which the last counts.
        if (own.tag() == 1) dimensions.back() = {.size = number(own)};
        if (own.tag() == 2) dimensions.back() = {.name = text(own)};
      });
    });
    return dimensions;
  }

  const char* start_;
  importer::Budget& budget_;
  std::ptrdiff_t offset_ = 0;  // of the field that is being read
};

// Gives each name its number.
class Names {
 public:
  explicit Names(Table<NameId, Name>& names) : names_(names) {}

  std::optional<NameId> find(std::string_view text) const {
    const auto found = ids_.find(text);
    return found != ids_.end() ? std::optional(found->second) : std::nullopt;
  }
  NameId define(Name name) {
    require(ids_.emplace(name.text, names_.end_id()).second, "the name `{}` is defined twice",
            short_name(name.text));
    return names_.add(std::move(name));
  }
  NameId read(std::string_view text) const {
    require(ids_.contains(text),
            "it reads `{}`, which no input, initializer or earlier operator defines",
            short_name(text));
    return ids_.at(text);
  }

 private:
  Table<NameId, Name>& names_;
  std::unordered_map<std::string_view, NameId> ids_;
};

void connect(Node& node, const Messages::Wires& wires, Names& names) {
  for (const std::string_view text : wires.inputs)
    node.inputs.push_back(text.empty() ? std::nullopt : std::optional(names.read(text)));
  for (const std::string_view text : wires.outputs) {
    node.outputs.push_back(text.empty() ? std::nullopt
                                        : std::optional(names.define(
                                              {.text = text, .writer = node.origin->position})));
  }
}

}  // namespace

std::string_view Tensor::location() const {
  const auto found = external.find("location");
  return found != external.end() ? found->second : "";
}

std::string Tensor::words() const {
  return fmt::format(
      "tensor `{}`{}", short_name(name),
      is_external ? fmt::format(", with its data in `{}`", report::shortened(location(), 400))
                  : "");
}

bool is_quantised_type(std::string_view type) {
  return type.starts_with("QLinear") || type == "QGemm" || type.ends_with("uantizeLinear") ||
         type.ends_with("Integer");
}

File read_file(Bytes bytes, importer::Budget& budget) {
  Messages messages(text_of(bytes), budget);
  File& file = messages.file;
  Names names(file.names);
  for (const std::size_t tensor : messages.initializers)
    names.define({.text = file.tensors[tensor].name, .tensor = tensor});
  for (auto& [text, declared] : messages.inputs) {
    const std::optional<NameId> known = names.find(text);
    if (!known || !file.names[*known].tensor)
      file.inputs.push_back(names.define({text, std::move(declared)}));
  }
  for (Node& node : file.nodes)
    importer::within(node.origin->words(),
                     [&] { connect(node, messages.wires[node.origin->position], names); });
  for (const auto& output : messages.outputs)
    file.outputs.push_back(
        importer::within("the list of outputs", [&] { return names.read(output.first); }));
  append(messages.others, std::move(messages.outputs));
  for (auto& [text, declared] : messages.others) {
    const std::optional<NameId> id = names.find(text);
    if (id && file.names[*id].writer && !file.names[*id].declared.dimensions)
      file.names[*id].declared = std::move(declared);
  }
  return std::move(file);
}

}  // namespace wai::onnx
