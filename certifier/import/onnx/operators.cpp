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
  Lower lower;
  Kind kind = Kind::other;
  std::optional<OperatorForm> form{};
};

constexpr Row::Kind a_move = Row::Kind::move;

constexpr auto lowerings = std::to_array<Row>({
    {"Add", lower_add},
    {"AveragePool", lower_average_pool},
    {"Cast", lower_cast},
    {"Clip", lower_clip},
    {"Concat", lower_concat},
    {"Constant", lower_constant},
    {"Conv", lower_conv},
    {"ConvInteger", lower_conv_integer},
    {"ConvTranspose", lower_conv_transpose},
    {"DepthToSpace", lower_depth_to_space, a_move},
    {"DequantizeLinear", lower_dequantize},
    {"DynamicQuantizeLinear", lower_dynamic_quantize},
    {"Flatten", lower_reshape, a_move},
    {"Gather", lower_gather, a_move},
    {"Gemm", lower_matrix_product},
    {"GlobalAveragePool", lower_global_average_pool},
    {"HardSigmoid", lower_hard_sigmoid},
    {"HardSwish", lower_hard_swish},
    {"Identity", lower_reshape, a_move},
    {"LeakyRelu", lower_leaky_relu},
    {"MatMul", lower_matrix_product},
    {"MatMulInteger", lower_matmul_integer},
    {"MaxPool", lower_max_pool},
    {"Mul", lower_mul},
    {"Pad", lower_pad},
    {"QGemm", lower_matrix_product, {}, {{7, 2, 6}}},
    {"QLinearAdd", lower_add, {}, {{6, 2}}},
    {"QLinearAveragePool", lower_average_pool, {}, {{3, 1}}},
    {"QLinearConcat", lower_concat, {}, {{0, 0}}},
    {"QLinearConv", lower_conv, {}, {{6, 2, 8}}},
    {"QLinearGlobalAveragePool", lower_global_average_pool, {}, {{3, 1}}},
    {"QLinearLeakyRelu", lower_leaky_relu, {}, {{3, 1}}},
    {"QLinearMatMul", lower_matrix_product, {}, {{6, 2}}},
    {"QLinearMul", lower_mul, {}, {{6, 2}}},
    {"QLinearSigmoid", lower_sigmoid, {}, {{3, 1}}},
    {"QLinearSoftmax", lower_softmax},
    {"QuantizeLinear", lower_quantize},
    {"ReduceMean", lower_reduce_mean},
    {"Relu", lower_relu},
    {"Reshape", lower_reshape, a_move},
    {"Resize", lower_resize, a_move},
    {"Shape", lower_shape},
    {"Sigmoid", lower_sigmoid},
    {"Slice", lower_slice, a_move},
    {"Softmax", lower_softmax},
    {"SpaceToDepth", lower_space_to_depth, a_move},
    {"Split", lower_split, a_move},
    {"Squeeze", lower_reshape, a_move},
    {"Sub", lower_sub},
    {"Tanh", lower_tanh},
    {"Transpose", lower_transpose, a_move},
    {"Unsqueeze", lower_reshape, a_move},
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
