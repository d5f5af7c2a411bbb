#include "whg1/writer.hpp"

#include <fmt/format.h>

#include <utility>

#include "whg1/layout.hpp"
#include "whg1/refusal.hpp"

namespace wai::whg1 {
namespace {

// Collects fields into pieces, or only counts their bytes.
class Output {
 public:
  enum class Mode : std::uint8_t { write, measure };
  explicit Output(Mode mode) : mode_(mode) {}

  // Each value takes the size of its own type.
  void put(const auto&... values) {
    (copy({reinterpret_cast<const std::uint8_t*>(&values), sizeof(values)}), ...);
  }

  void zeros(std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) put(std::uint8_t{0});
  }

  void copy(Bytes bytes) {
    size_ += bytes.size();
    if (mode_ == Mode::write) pending_.insert(pending_.end(), bytes.begin(), bytes.end());
  }

  void array(const IntArray& values) {
    constexpr std::size_t least_borrowed = 256;
    const Bytes bytes = values.bytes();
    if (mode_ == Mode::measure || bytes.size() < least_borrowed) return copy(bytes);
    size_ += bytes.size();
    pieces_.own(std::exchange(pending_, {}));
    pieces_.borrow(bytes);
  }

  std::size_t size() const { return size_; }

  Pieces finish() && {
    pieces_.own(std::move(pending_));
    return std::move(pieces_);
  }

 private:
  Mode mode_;
  Pieces pieces_;
  std::vector<std::uint8_t> pending_;
  std::size_t size_ = 0;
};

template <class Field>
Field fitted(std::string_view name, std::integral auto value) {
  if (!std::in_range<Field>(value)) {
    throw Refusal(Code::model_mismatch, "",
                  fmt::format("{} would be {}, which does not fit its {}-byte WHG1 field", name,
                              value, sizeof(Field)));
  }
  return static_cast<Field>(value);
}

Rounding standard(Rounding rounding) {
  if (rounding > last_standard_rounding) throw Bug("WHG1 has no such rounding");
  return rounding;
}

void write(Output& out, const Requant& rq) {
  constexpr Width absent{0};
  out.put(standard(rq.rounding), rq.bias_kind, rq.multiplier_spread, rq.shift_spread,
          rq.multiplier_spread == Spread::none ? absent : rq.multipliers.width(),
          rq.bias_kind == BiasKind::none ? absent : rq.biases.width());
  out.zeros(2);
  out.array(rq.multipliers);
  out.array(rq.shifts);
  out.array(rq.biases);
}

template <Convolution Op>
void write(Output& out, const Op& op) {
  out.put(op.out_channels, op.rows.kernel, op.columns.kernel, op.rows.stride, op.columns.stride,
          op.rows.pad, op.columns.pad);
  if constexpr (std::same_as<Op, Conv>) {
    out.put(op.groups);
  } else {
    out.put(op.rows.output_pad, op.columns.output_pad);
  }
  out.put(op.weights.width());
  out.zeros(3);
  write(out, op.requant);
  out.array(op.weights);
}

void write(Output& out, const OneOf<Rescale, Mul> auto& op) { write(out, op.requant); }

void write(Output& out, const OneOf<Gram, Apply> auto& op) {
  out.put(op.groups);
  write(out, op.requant);
}

void write(Output& out, const Chscale& op) {
  out.put(op.scalar.value, op.rows, standard(op.rounding), op.multipliers.width(), op.shift);
  out.zeros(1);
  out.array(op.multipliers);
}

void write(Output& out, const Lut16& op) {
  out.put(op.in_exponent, op.out_exponent);
  out.zeros(2);
  out.array(op.table);
}

void write_gamma_and_beta(Output& out, const IntArray& gamma, const IntArray& beta) {
  out.put(gamma.width());
  out.zeros(7);
  out.array(gamma);
  out.array(beta);
}

void write(Output& out, const Igdn& op) {
  out.put(op.gamma_shift, op.result_shift);
  write_gamma_and_beta(out, op.gamma, op.beta);
}

void write(Output& out, const LayernormC& op) {
  out.put(op.epsilon);
  write_gamma_and_beta(out, op.gamma, op.beta);
}

template <class Value>
void write_operand(Output& out, const Operand& operand) {
  const auto* scalar = std::get_if<ScalarId>(&operand);
  out.put(static_cast<std::uint8_t>(scalar != nullptr));
  out.zeros(sizeof(Value) - 1);
  out.put(scalar != nullptr ? Value{scalar->value}
                            : fitted<Value>("an operand", std::get<std::int64_t>(operand)));
}

void write(Output& out, const Crop& op) {
  for (const Operand& operand : {op.top, op.left, op.height, op.width}) {
    write_operand<std::uint32_t>(out, operand);
  }
}

void write(Output& out, const Fill& op) { write_operand<std::int64_t>(out, op.value); }
void write(Output& /*out*/, const NoParameters auto& /*op*/) {}
void write(Output& out, const Split& op) { out.put(op.start, op.count); }
void write(Output& out, const OneOf<PixelShuffle, PixelUnshuffle> auto& op) { out.put(op.factor); }
void write(Output& out, const Clamp& op) { out.put(op.range.lo, op.range.hi); }
void write(Output& out, const Leaky& op) { out.put(op.slope, op.shift); }
void write(Output& out, const PadRep& op) { out.put(op.multiple); }
void write(Output& out, const OneOf<SubposSplit, SubposMerge> auto& op) { out.copy(op.order); }
void write(Output& out, const L2norm& op) { out.put(op.epsilon); }
void write(Output& out, const Elu& op) { out.put(op.alpha); }

void write_parameters(Output& out, const Operator& op) {
  std::visit([&](const auto& one) { write(out, one); }, op);
}

void write_node(Output& out, const Node& node) {
  out.put(code_of(node.op), fitted<std::uint8_t>("n_in", node.inputs.size()),
          fitted<std::uint8_t>("n_out", node.outputs.size()));
  out.zeros(1);
  for (const TensorId tensor : node.inputs) out.put(tensor.value);
  for (const TensorId tensor : node.outputs) out.put(tensor.value);
  Output parameters(Output::Mode::measure);
  write_parameters(parameters, node.op);
  out.put(fitted<std::uint32_t>("a node's parameter length", parameters.size()));
  write_parameters(out, node.op);
}

void write_header(Output& out, const Graph& graph) {
  out.copy(bytes_of(layout::magic));
  out.put(std::uint8_t{1}, std::uint8_t{1});
  out.zeros(2);
  out.put(fitted<std::uint32_t>("n_tensors", graph.tensors.size()),
          fitted<std::uint32_t>("n_nodes", graph.nodes.size()),
          fitted<std::uint16_t>("n_inputs", graph.inputs.size()),
          fitted<std::uint16_t>("n_outputs", graph.outputs.size()),
          fitted<std::uint16_t>("n_scalars", graph.scalars.size()));
  out.zeros(2);
  out.put(graph.max_elements);
  out.zeros(4);
}

}  // namespace

Pieces write_graph(const Graph& graph) {
  Output out(Output::Mode::write);
  write_header(out, graph);
  for (const Range& scalar : graph.scalars) out.put(scalar.lo, scalar.hi);
  for (const Input& input : graph.inputs) {
    out.put(input.tensor.value, input.max_size.height, input.max_size.width, input.kind);
    out.zeros(3);
    out.put(input.source);
    out.zeros(4);
    out.put(input.initial);
  }
  for (const TensorId tensor : graph.outputs) out.put(tensor.value);
  for (const TensorDecl& tensor : graph.tensors) {
    out.put(tensor.channels, tensor.exponent, tensor.policy);
    out.zeros(2);
    out.put(tensor.range.lo, tensor.range.hi);
  }
  for (const Node& node : graph.nodes) write_node(out, node);
  return std::move(out).finish();
}

}  // namespace wai::whg1
