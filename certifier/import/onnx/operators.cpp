#include "certifier/import/onnx/operators.hpp"

namespace wai::onnx {
namespace {

using Lower = void (*)(Operation&);

// Where the inputs of an operator of the operator form lie. An operand is a tensor, its scale and
// its zero point, and `out` is the result's scale and zero point.
struct OperatorForm {
  std::size_t out;
  std::size_t operands;  // 0 if all that follow `out`
  std::optional<std::size_t> bias{};
};

// It stands for a DequantizeLinear of each operand, the plain operator, and a QuantizeLinear.
void lower_operator_form(Operation& op, Lower lower_plain, const OperatorForm& form) {
  op.expect("channels_last", 0);
  const bool has_channels_first = op.node.is({"QLinearConv"}) || op.integer("transB", 0) != 0;
  const std::size_t end =
      form.operands == 0 ? std::max<std::size_t>(op.inputs.size(), 3) : 3 * form.operands;
  std::vector<Held> operands;
  for (std::size_t position = form.operands == 0 ? 2 : 0; position < end; position += 3)
    operands.push_back(dequantised(op, position, has_channels_first ? 0 : -1));

  Operation plain{op.node, op.wiring, op.graph, op.tensors, {}, true};
  for (const Held& operand : operands) plain.inputs.push_back(&operand);
  if (form.bias && op.has(*form.bias)) plain.inputs.push_back(&op.input(*form.bias));
  lower_plain(plain);
  const Held& result = plain.results.front();
  if (op.node.is({"QGemm"}) && !op.has(form.out)) return op.give(result);
  const auto* first = plain.input_as<Activation>();
  op.give(quantised(
      op, result,
      scaling_at(op, form.out,
                 first != nullptr ? first->type : op.constant(form.operands == 0 ? 2 : 0).type)));
}

struct Row {
  enum class Kind : std::uint8_t { other, move };

  std::string_view type;
  std::size_t most_inputs;
  Lower lower;
  Kind kind = Kind::other;
  std::optional<OperatorForm> form{};
};

constexpr Row::Kind a_move = Row::Kind::move;

constexpr auto lowerings = std::to_array<Row>({
    {"Add", 2, lower_add},
    {"AveragePool", 1, lower_average_pool},
    {"Cast", 1, lower_cast},
    {"Clip", 3, lower_clip},
    {"Concat", SIZE_MAX, lower_concat},
    {"Constant", 0, lower_constant},
    {"Conv", 3, lower_conv},
    {"ConvInteger", 4, lower_conv_integer},
    {"ConvTranspose", 3, lower_conv_transpose},
    {"DepthToSpace", 1, lower_depth_to_space, a_move},
    {"DequantizeLinear", 3, lower_dequantize},
    {"DynamicQuantizeLinear", 1, lower_dynamic_quantize},
    {"Flatten", 1, lower_reshape, a_move},
    {"Gather", 2, lower_gather, a_move},
    {"Gemm", 3, lower_matrix_product},
    {"GlobalAveragePool", 1, lower_global_average_pool},
    {"HardSigmoid", 1, lower_hard_sigmoid},
    {"HardSwish", 1, lower_hard_swish},
    {"Identity", 1, lower_reshape, a_move},
    {"LeakyRelu", 1, lower_leaky_relu},
    {"MatMul", 2, lower_matrix_product},
    {"MatMulInteger", 4, lower_matmul_integer},
    {"MaxPool", 1, lower_max_pool},
    {"Mul", 2, lower_mul},
    {"Pad", 4, lower_pad},
    {"QGemm", 9, lower_matrix_product, {}, {{7, 2, 6}}},
    {"QLinearAdd", 8, lower_add, {}, {{6, 2}}},
    {"QLinearAveragePool", 5, lower_average_pool, {}, {{3, 1}}},
    {"QLinearConcat", SIZE_MAX, lower_concat, {}, {{0, 0}}},
    {"QLinearConv", 9, lower_conv, {}, {{6, 2, 8}}},
    {"QLinearGlobalAveragePool", 5, lower_global_average_pool, {}, {{3, 1}}},
    {"QLinearLeakyRelu", 5, lower_leaky_relu, {}, {{3, 1}}},
    {"QLinearMatMul", 8, lower_matrix_product, {}, {{6, 2}}},
    {"QLinearMul", 8, lower_mul, {}, {{6, 2}}},
    {"QLinearSigmoid", 5, lower_sigmoid, {}, {{3, 1}}},
    {"QLinearSoftmax", 5, lower_softmax},
    {"QuantizeLinear", 3, lower_quantize},
    {"ReduceMean", 2, lower_reduce_mean},
    {"Relu", 1, lower_relu},
    {"Reshape", 2, lower_reshape, a_move},
    {"Resize", 4, lower_resize, a_move},
    {"Shape", 1, lower_shape},
    {"Sigmoid", 1, lower_sigmoid},
    {"Slice", 5, lower_slice, a_move},
    {"Softmax", 1, lower_softmax},
    {"SpaceToDepth", 1, lower_space_to_depth, a_move},
    {"Split", 2, lower_split, a_move},
    {"Squeeze", 2, lower_reshape, a_move},
    {"Sub", 2, lower_sub},
    {"Tanh", 1, lower_tanh},
    {"Transpose", 1, lower_transpose, a_move},
    {"Unsqueeze", 2, lower_reshape, a_move},
});

const Row* row_of(const Node& node) {
  const auto* const row = std::ranges::find(lowerings, node.type, &Row::type);
  return row != lowerings.end() ? row : nullptr;
}

// Only its shape counts. `run` gives nothing for one that is not known.
void follow_softmax(Operation& op) {
  std::optional<Value> given = integers_of(op.input());
  try {
    if (given && is_move(op.node)) given->shape = shape_after_reshape(op, given->shape);
  } catch (const Cut&) {
    given.reset();
  }
  op.give_tail(Unknown::Kind::after_softmax, std::move(given));
}

}  // namespace

void lower(Operation& op) {
  const Row* row = row_of(op.node);
  if (op.node.type.empty())
    throw Cut{fmt::format("it is of the domain `{}`", importer::short_name(op.node.domain))};
  if (row == nullptr) throw Cut{"this program does not import that type"};
  require(!op.node.outputs.empty() && (op.node.outputs.front() || op.node.is({"Split"})),
          "it has no output");
  require(op.inputs.size() <= row->most_inputs, "it has {} inputs, and takes at most {}",
          op.inputs.size(), row->most_inputs);
  op.is_quantised = op.node.outputs.front() && op.wiring.is_quantised(*op.node.outputs.front());

  if (op.has(0) && is(op.input(), Unknown::Kind::after_softmax)) {
    follow_softmax(op);
  } else if (row->form) {
    lower_operator_form(op, row->lower, *row->form);
  } else {
    row->lower(op);
  }
  for (std::size_t k = op.results.size(); k < op.node.outputs.size(); ++k) {
    if (op.node.outputs[k]) throw Cut{"it has a further output"};
  }
}

bool is_move(const Node& node) { return row_of(node) != nullptr && row_of(node)->kind == a_move; }

}  // namespace wai::onnx
