#include "whg1/reader.hpp"

#include <fmt/format.h>

#include "whg1/cursor.hpp"
#include "whg1/layout.hpp"
#include "whg1/read_parameters.hpp"
#include "whg1/refusal.hpp"

namespace wai::whg1 {
namespace {

struct Header {
  std::uint32_t tensors = 0;
  std::uint32_t nodes = 0;
  std::uint16_t inputs = 0;
  std::uint16_t outputs = 0;
  std::uint16_t scalars = 0;
  std::uint32_t max_elements = 0;
};

void read_version(Cursor& in, std::string_view field) {
  const auto version = in.read<std::uint8_t>(field);
  if (version != 1) in.refuse(fmt::format("{} is {}; the only known version is 1", field, version));
}

// Comes before any table is allocated, so a small file cannot ask for much memory.
void check_counts(const Cursor& in, const Header& header) {
  const std::size_t needed =
      layout::scalar_size * header.scalars + layout::input_size * header.inputs +
      layout::output_size * header.outputs + layout::tensor_size * header.tensors +
      layout::least_node_size * header.nodes;
  if (needed > in.left()) {
    in.refuse_at(8, fmt::format("the counts need at least {} bytes after the header, but {} are "
                                "left; the file is cut off, or a count in it is wrong",
                                needed, in.left()));
  }
  if (header.nodes > most_nodes) {
    throw Refusal({}, "header, byte 12",
                  fmt::format("the graph has {} nodes; this program's limit is {}", header.nodes,
                              most_nodes));
  }
}

Header read_header(Cursor& in) {
  in.magic(layout::magic);
  read_version(in, "the format version");
  read_version(in, "the operator set version");
  in.zeros(2);
  Header header;
  header.tensors = in.read<std::uint32_t>("n_tensors", 1);
  header.nodes = in.read<std::uint32_t>("n_nodes", 1);
  header.inputs = in.read<std::uint16_t>("n_inputs", 1);
  header.outputs = in.read<std::uint16_t>("n_outputs", 1);
  header.scalars = in.read<std::uint16_t>("n_scalars");
  in.zeros(2);
  header.max_elements = in.read<std::uint32_t>("max_elems", 1, size_cap);
  in.zeros(4);
  check_counts(in, header);
  return header;
}

TensorId read_tensor_id(Cursor& in, std::size_t tensors) {
  return {in.position("tensor", in.read<std::uint32_t>("tensor"), tensors)};
}

Input read_input(Cursor& in, std::size_t tensors) {
  Input input;
  input.tensor = read_tensor_id(in, tensors);
  const std::size_t size_offset = in.offset();
  input.max_size = {in.read<std::uint32_t>("max_h"), in.read<std::uint32_t>("max_w")};
  if ((input.max_size.height == 0) != (input.max_size.width == 0)) {
    in.refuse_at(size_offset, fmt::format("max_h is {} and max_w is {}; both or neither must be 0",
                                          input.max_size.height, input.max_size.width));
  }
  input.kind = in.code("kind", InputKind::state);
  in.zeros(3);
  const bool data = input.kind == InputKind::data;
  input.source =
      data ? in.read<std::uint32_t>("a data input's src", 0, 0) : in.read<std::uint32_t>("src");
  in.zeros(4);
  input.initial =
      data ? in.read<std::int64_t>("a data input's init", 0, 0) : in.read<std::int64_t>("init");
  return input;
}

TensorDecl read_tensor(Cursor& in) {
  TensorDecl tensor;
  tensor.channels = in.read<std::uint32_t>("channels", 1);
  tensor.exponent = in.read<std::int8_t>("exponent");
  tensor.policy = in.code("policy", Policy::check);
  in.zeros(2);
  if (tensor.policy == Policy::derived) {
    in.read<std::int64_t>("a derived tensor's lo", 0, 0);
    in.read<std::int64_t>("a derived tensor's hi", 0, 0);
  } else {
    tensor.range = in.range();
  }
  return tensor;
}

Node read_node(Cursor& in, const Graph& graph) {
  const std::size_t index = graph.nodes.size();
  in.enter("node", index);
  const auto code = in.read<std::uint8_t>("the operator", [](std::uint8_t known) {
    return name_of(operator_with_code(known).value());
  });
  const std::optional<Operator> op = operator_with_code(code);
  if (!op)
    in.refuse(fmt::format("operator code {} is unknown; codes are 1 to {}", code, operator_count));

  Node node{.op = *op, .inputs = {}, .outputs = {}, .offset = in.field_offset()};
  const OperatorInfo& info = info_of(node.op);
  in.enter("node", index, info.name);
  node.inputs.resize(in.read<std::uint8_t>("n_in", info.least_inputs, info.most_inputs));
  node.outputs.resize(in.read<std::uint8_t>("n_out", info.outputs, info.outputs));
  in.zeros(1);
  for (TensorId& tensor : node.inputs) tensor = read_tensor_id(in, graph.tensors.size());
  for (TensorId& tensor : node.outputs) tensor = read_tensor_id(in, graph.tensors.size());

  in.open_block(in.read<std::uint32_t>(parameter_length_field));
  read_parameters(in, {graph.channels_in(node), graph.scalars.size()}, node.op);
  in.close_block();
  return node;
}

}  // namespace

Graph read_graph(const Pieces& file, const FieldListener& listener) {
  Cursor in(file, 0, listener);
  const Header header = read_header(in);
  Graph graph;
  graph.max_elements = header.max_elements;
  for (std::size_t i = 0; i < header.scalars; ++i) {
    in.enter("scalar", i);
    graph.scalars.add(in.range());
  }
  for (std::size_t i = 0; i < header.inputs; ++i) {
    in.enter("input", i);
    graph.inputs.push_back(read_input(in, header.tensors));
  }
  for (std::size_t i = 0; i < header.outputs; ++i) {
    in.enter("output", i);
    graph.outputs.push_back(read_tensor_id(in, header.tensors));
  }
  graph.tensors.reserve(header.tensors);
  for (std::size_t i = 0; i < header.tensors; ++i) {
    in.enter("tensor", i);
    graph.tensors.add(read_tensor(in));
  }
  graph.nodes.reserve(header.nodes);
  for (std::size_t i = 0; i < header.nodes; ++i) graph.nodes.add(read_node(in, graph));
  in.expect_end();
  return graph;
}

}  // namespace wai::whg1
