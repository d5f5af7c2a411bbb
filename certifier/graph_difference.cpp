#include "certifier/graph_difference.hpp"

#include <fmt/core.h>

namespace wai::certifier {
namespace {

// The fields of one record, by the specification's names and in the file's order.
class Fields {
 public:
  struct Field {
    std::string_view name;
    std::string value;
    whg1::IntArray array;
  };

  const std::vector<Field>& all() const { return fields_; }

  Fields& add(std::string_view name, std::string_view value) {
    fields_.push_back({name, std::string(value), {}});
    return *this;
  }
  Fields& number(std::string_view name, Int128 value) {
    return add(name, fmt::format("{}", value));
  }
  Fields& add(Range range) { return number("lo", range.lo).number("hi", range.hi); }

  Fields& add(std::string_view name, const whg1::IntArray& array) {
    fields_.push_back(
        {name, fmt::format("{} values of {} bytes", array.size(), size_of(array.width())), array});
    return *this;
  }

  Fields& add(std::string_view name, const whg1::Operand& operand) {
    const auto* scalar = std::get_if<ScalarId>(&operand);
    return add(name, scalar ? fmt::format("scalar {}", scalar->value)
                            : std::to_string(std::get<std::int64_t>(operand)));
  }

  Fields& add(std::string_view name, const std::vector<TensorId>& tensors) {
    std::string list;
    for (const TensorId tensor : tensors)
      list += fmt::format("{}{}", list.empty() ? "" : ", ", tensor.value);
    return add(name, "[" + list + "]");
  }

  void operator()(const whg1::Conv& op) { convolution(op, op.groups); }
  void operator()(const whg1::ConvTranspose& op) { convolution(op, 1); }
  void operator()(const OneOf<whg1::Rescale, whg1::Mul> auto& op) { requant(op.requant); }
  void operator()(const OneOf<whg1::Gram, whg1::Apply> auto& op) {
    number("groups", op.groups).requant(op.requant);
  }
  void operator()(const whg1::NoParameters auto& /*op*/) {}
  void operator()(const whg1::Split& op) { number("start", op.start).number("count", op.count); }
  void operator()(const OneOf<whg1::PixelShuffle, whg1::PixelUnshuffle> auto& op) {
    number("r", op.factor);
  }
  void operator()(const whg1::Clamp& op) { add(op.range); }
  void operator()(const whg1::Leaky& op) { number("a", op.slope).number("f", op.shift); }
  void operator()(const whg1::PadRep& op) { number("m", op.multiple); }
  void operator()(const whg1::Fill& op) { add("value", op.value); }
  void operator()(const whg1::L2norm& op) { number("eps", op.epsilon); }
  void operator()(const whg1::Elu& op) { number("alpha", op.alpha); }

  void operator()(const whg1::Chscale& op) {
    number("scalar", op.scalar.value).number("n_rows", op.rows).add("round", name_of(op.rounding));
    number("shift", op.shift).add("M", op.multipliers);
  }

  void operator()(const whg1::Lut16& op) {
    number("e_in", op.in_exponent).number("e_out", op.out_exponent).add("T", op.table);
  }

  void operator()(const whg1::Igdn& op) {
    number("gf", op.gamma_shift)
        .number("frac", op.result_shift)
        .add("gamma", op.gamma)
        .add("beta", op.beta);
  }

  void operator()(const whg1::Crop& op) {
    add("y0", op.top).add("x0", op.left).add("h", op.height).add("w", op.width);
  }

  void operator()(const OneOf<whg1::SubposSplit, whg1::SubposMerge> auto& op) {
    add("order", whg1::IntArray(op.order, whg1::Width::i8));
  }

  void operator()(const whg1::LayernormC& op) {
    number("eps", op.epsilon).add("gamma", op.gamma).add("beta", op.beta);
  }

 private:
  void convolution(const whg1::Convolution auto& op, std::uint32_t groups) {
    number("cout", op.out_channels).number("kh", op.rows.kernel).number("kw", op.columns.kernel);
    number("sh", op.rows.stride).number("sw", op.columns.stride);
    number("ph", op.rows.pad).number("pw", op.columns.pad);
    number("oph", op.rows.output_pad).number("opw", op.columns.output_pad).number("groups", groups);
    requant(op.requant).add("weights", op.weights);
  }

  Fields& requant(const whg1::Requant& rq) {
    add("round", name_of(rq.rounding)).number("bias", static_cast<int>(rq.bias_kind));
    number("m_kind", static_cast<int>(rq.multiplier_spread))
        .number("s_kind", static_cast<int>(rq.shift_spread));
    return add("multipliers", rq.multipliers).add("shifts", rq.shifts).add("biases", rq.biases);
  }

  std::vector<Field> fields_;
};

Fields fields_of(const whg1::Node& node) {
  Fields fields;
  fields.add("the operator", whg1::name_of(node.op))
      .add("inputs", node.inputs)
      .add("outputs", node.outputs);
  std::visit(fields, node.op);
  return fields;
}

Fields fields_of(const whg1::TensorDecl& tensor) {
  return Fields()
      .number("channels", tensor.channels)
      .number("exponent", tensor.exponent)
      .add("policy", name_of(tensor.policy))
      .add(tensor.range);
}

Fields fields_of(const whg1::Input& input) {
  Fields fields;
  fields.number("tensor", input.tensor.value)
      .number("max_h", input.max_size.height)
      .number("max_w", input.max_size.width);
  return fields.add("kind", name_of(input.kind))
      .number("src", input.source)
      .number("init", input.initial);
}

Fields fields_of(Range scalar) { return Fields().add(scalar); }

Fields fields_of(const whg1::Graph& graph) {
  Fields fields;
  fields.number("n_nodes", graph.nodes.size()).number("n_tensors", graph.tensors.size());
  fields.number("n_inputs", graph.inputs.size()).number("n_scalars", graph.scalars.size());
  return fields.number("max_elems", graph.max_elements).add("outputs", graph.outputs);
}

// Two records have the same fields up to the first that differs.
std::optional<GraphDifference> first_difference(const Fields& expected, const Fields& actual) {
  for (std::size_t i = 0; i < expected.all().size(); ++i) {
    const Fields::Field& ours = expected.all()[i];
    const Fields::Field& theirs = actual.all().at(i);
    if (ours.value != theirs.value) {
      return GraphDifference{
          .field = std::string(ours.name), .expected = ours.value, .actual = theirs.value};
    }
    const Bytes bytes = ours.array.bytes();
    const auto differing = std::ranges::mismatch(bytes, theirs.array.bytes()).in1;
    if (differing == bytes.end()) continue;
    const std::size_t at =
        static_cast<std::size_t>(differing - bytes.begin()) / size_of(ours.array.width());
    return GraphDifference{.field = fmt::format("{}[{}]", ours.name, at),
                           .expected = std::to_string(ours.array[at]),
                           .actual = std::to_string(theirs.array[at])};
  }
  return std::nullopt;
}

template <class Record>
std::optional<GraphDifference> first_in_table(std::string_view table,
                                              const std::vector<Record>& expected,
                                              const std::vector<Record>& actual) {
  for (std::uint32_t i = 0; i < std::min(expected.size(), actual.size()); ++i) {
    auto found = first_difference(fields_of(expected[i]), fields_of(actual[i]));
    if (!found) continue;
    found->place = fmt::format("{} {}", table, i);
    if constexpr (std::same_as<Record, whg1::Node>) {
      found->node = NodeId{i};
      found->place += fmt::format(" ({})", whg1::name_of(expected[i].op));
    }
    return found;
  }
  return std::nullopt;
}

}  // namespace

std::optional<GraphDifference> first_difference(const whg1::Graph& expected,
                                                const whg1::Graph& actual) {
  if (auto found = first_in_table("node", expected.nodes, actual.nodes)) return found;
  if (auto found = first_difference(fields_of(expected), fields_of(actual))) {
    found->place = "the header";
    return found;
  }
  if (auto found = first_in_table("scalar", expected.scalars, actual.scalars)) return found;
  if (auto found = first_in_table("input", expected.inputs, actual.inputs)) return found;
  return first_in_table("tensor", expected.tensors, actual.tensors);
}

}  // namespace wai::certifier
