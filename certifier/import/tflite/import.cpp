#include "certifier/import/tflite/import.hpp"

#include <cmath>
#include <set>

#include "certifier/import/tflite/operators.hpp"
#include "report/printable.hpp"

namespace wai::tflite {
namespace {

using certifier::Omitted;
using Source = importer::Builder::Source;

struct OperatorRow {
  std::string_view type;
  void (*lower)(const Operation&);
};

constexpr auto lowerings = std::to_array<OperatorRow>({
    {"ADD", lower_add},
    {"AVERAGE_POOL_2D", lower_average_pool},
    {"CONCATENATION", lower_concatenation},
    {"CONV_2D", lower_conv},
    {"DEPTHWISE_CONV_2D", lower_depthwise_conv},
    {"EXPAND_DIMS", lower_reshape},
    {"FULLY_CONNECTED", lower_fully_connected},
    {"HARD_SWISH", lower_hard_swish},
    {"LEAKY_RELU", lower_leaky_relu},
    {"LOGISTIC", lower_logistic},
    {"MAX_POOL_2D", lower_max_pool},
    {"MEAN", lower_mean},
    {"MUL", lower_mul},
    {"PACK", lower_pack},
    {"PAD", lower_pad},
    {"PADV2", lower_pad_with_value},
    {"QUANTIZE", lower_quantize},
    {"RELU", [](const Operation& op) { lower_relu(op, 0, INFINITY); }},
    {"RELU6", [](const Operation& op) { lower_relu(op, 0, 6); }},
    {"RELU_0_TO_1", [](const Operation& op) { lower_relu(op, 0, 1); }},
    {"RELU_N1_TO_1", [](const Operation& op) { lower_relu(op, -1, 1); }},
    {"RESHAPE", lower_reshape},
    {"RESIZE_NEAREST_NEIGHBOR", lower_resize},
    {"SHAPE", lower_shape},
    {"SQUEEZE", lower_reshape},
    {"STRIDED_SLICE", lower_strided_slice},
    {"SUB", lower_sub},
    {"TANH", lower_tanh},
    {"TRANSPOSE", lower_transpose},
    {"TRANSPOSE_CONV", lower_transpose_conv},
});

bool is_one_of(const Operator& op, std::initializer_list<std::string_view> types) {
  return std::ranges::count(types, op.type()) != 0;
}

std::optional<ForeignTensorId> first_input_of(const Operator& op) {
  return op.inputs.empty() || op.outputs.size() != 1 ? std::nullopt : op.inputs.front();
}

// The ends and the tails, by position. They follow from the wiring alone.
std::map<std::uint32_t, Omitted::Kind> ends_and_tails(const File& file) {
  std::set<ForeignTensorId> read;
  std::set<ForeignTensorId> feeds_more_than_a_tail;
  const auto feeds_more = [&](ForeignTensorId id) { return feeds_more_than_a_tail.contains(id); };
  for (auto op = file.operators.rbegin(); op != file.operators.rend(); ++op) {
    const bool may_follow = is_one_of(*op, {"RESHAPE", "SQUEEZE", "EXPAND_DIMS", "QUANTIZE",
                                            "DEQUANTIZE", "ARG_MAX"}) &&
                            std::ranges::none_of(op->outputs, feeds_more);
    for (const auto& input : op->inputs) {
      if (input) read.insert(*input);
      if (input && !may_follow) feeds_more_than_a_tail.insert(*input);
    }
  }

  std::map<std::uint32_t, Omitted::Kind> kinds;
  std::set<ForeignTensorId> float_inputs;
  for (const ForeignTensorId input : file.inputs) {
    if (file.tensors[input].type == Type::float32) float_inputs.insert(input);
  }
  const std::set outputs(file.outputs.begin(), file.outputs.end());
  std::set<ForeignTensorId> of_tails;
  for (const Operator& op : file.operators) {
    const std::optional<ForeignTensorId> x = first_input_of(op);
    if (!x) continue;
    const Tensor& y = file.tensors[op.outputs.front()];
    if (of_tails.contains(*x) || (is_one_of(op, {"SOFTMAX", "ARG_MAX"}) && !feeds_more(y.id))) {
      kinds.emplace(op.origin->position, Omitted::Kind::tail);
      of_tails.insert(y.id);
    } else if (op.type() == "DEQUANTIZE" ? outputs.contains(y.id) && !read.contains(y.id)
                                         // A second one would not be free of the first.
                                         : op.type() == "QUANTIZE" && !why_not_data(y) &&
                                               !y.is_special && float_inputs.erase(*x) != 0) {
      kinds.emplace(op.origin->position, Omitted::Kind::end);
    }
  }
  return kinds;
}

[[noreturn]] void refuse_for_nothing_imported(const File& file, std::span<const Omitted> omitted) {
  std::set<std::string> types;
  std::string advice = importer::first_cut_words(omitted);
  for (const Operator& op : file.operators) {
    types.insert(op.custom_name.empty()
                     ? op.type()
                     : fmt::format("CUSTOM `{}`", report::shortened(op.custom_name)));
  }
  const auto writes_floats = [&](const Operator& op) {
    return std::ranges::any_of(
        op.outputs, [&](ForeignTensorId id) { return file.tensors[id].type == Type::float32; });
  };
  if (std::ranges::any_of(file.operators, writes_floats)) {
    advice =
        "This is a float model, and it needs full-integer quantisation. Convert it again with "
        "converter.optimizations = [tf.lite.Optimize.DEFAULT], converter.representative_dataset "
        "set to a generator of real inputs, and converter.target_spec.supported_ops = "
        "[tf.lite.OpsSet.TFLITE_BUILTINS_INT8]";
  }
  if (types.contains("CUSTOM `ethos-u`"))
    advice =
        "It has already been compiled for an Ethos-U; name the .tflite file that Vela was given";
  importer::refuse_for_nothing_imported(types, advice);
}

std::vector<std::string> notes_on(const File& file, bool has_cut) {
  std::vector<std::string> notes;
  if (file.subgraphs > 1)
    notes.push_back(
        fmt::format("The file has {} subgraphs, and only the first is read.", file.subgraphs));
  const auto first_open_from = [&](std::size_t axis) {
    return std::ranges::find_if(
        file.inputs, [&](ForeignTensorId id) { return file.tensors[id].has_open_axis(axis); });
  };
  if (const auto open = first_open_from(1); open != file.inputs.end()) {
    const Tensor& input = file.tensors[*open];
    notes.push_back(
        fmt::format("The size of the input, {}, is left open. Only the shape {} that the file "
                    "declares is judged; convert the model with the size that you use.",
                    input.words(), whg1::shape_text(input.shape)));
  }
  const auto reads_shape = [](const Operator& op) { return op.type() == "SHAPE"; };
  if (has_cut && first_open_from(0) != file.inputs.end() &&
      std::ranges::any_of(file.operators, reads_shape))
    notes.emplace_back(
        "The model works out its shapes as it runs. Converted with a fixed batch size of 1, it may "
        "have fewer cuts.");
  return notes;
}

// One try at lowering the whole model.
class Try {
 public:
  Try(const File& file, const importer::Choices& choices, importer::Budget budget)
      : file_(file),
        kinds_(ends_and_tails(file)),
        tensors_{file.tensors},
        graph_(choices, budget, {}) {
    for (const Operator& op : file.operators) {
      for (const ForeignTensorId output : op.outputs) writers_.emplace(output, &op);
      if (op.type() == "QUANTIZE" && kind_of(op) == Omitted::Kind::end)
        ends_.emplace(*op.inputs.front(), &op);
    }
    for (const ForeignTensorId input : file.inputs) add_input(file.tensors[input]);
    for (const Operator& op : file.operators) at(op, [&](const Operation& own) { lower(own); });
  }

  std::optional<importer::Choices> next_choices() const { return graph_.next_choices(); }

  certifier::Foreign finish() && {
    if (first_imported_ == nullptr) refuse_for_nothing_imported(file_, omitted_);
    for (const ForeignTensorId output : file_.outputs) add_output(output);
    for (const Operator& op : file_.operators) {
      for (const auto& input : op.inputs) {
        if (input && kind_of(op).value_or(Omitted::Kind::end) != Omitted::Kind::end &&
            writers_.contains(*input))
          output_for(*input);
      }
    }
    graph_.begin(first_imported_->origin);
    certifier::Foreign foreign = std::move(graph_).finish();
    foreign.inputs = std::move(inputs_);
    foreign.outputs = std::move(outputs_);
    foreign.omissions.operators = std::move(omitted_);
    foreign.omissions.notes = notes_on(file_, foreign.omissions.has_cut());
    return foreign;
  }

 private:
  // Nothing for one that is imported, or not yet reached.
  std::optional<Omitted::Kind> kind_of(const Operator& op) const {
    const auto found = kinds_.find(op.origin->position);
    return found != kinds_.end() ? std::optional(found->second) : std::nullopt;
  }

  void at(const Operator& op, const std::function<void(const Operation&)>& work) try {
    graph_.begin(op.origin);
    work(Operation(op, tensors_, graph_));
  } catch (const Refusal& refusal) {
    throw refusal.within(op.origin->words());
  }

  void add_input(const Tensor& own) try {
    const auto end = ends_.find(own.id);
    const Tensor& stored = end != ends_.end() ? file_.tensors[end->second->outputs.front()] : own;
    importer::check_size(stored.shape);
    certifier::ForeignInput& input = inputs_.emplace_back(certifier::ForeignInput{
        stored.shape, info_of(stored.type).range, info_of(own.type).numpy_name});
    if (end != ends_.end()) {
      at(*end->second, [&](const Operation& op) {
        op.expect_counts(1, 1);
        op.settle_shape(own.shape);
        input.shape = own.shape;
        input.float_end = quantisation_of(stored);
      });
    }
    if (why_not_data(stored) || stored.is_special || stored.is_constant()) return;
    const Value value = graph_.input(stored.id, input.shape, input.range, Source::model);
    tensors_.values.emplace(stored.id, value);
    input.places = std::async(std::launch::deferred, [value] { return value.places(); });
  } catch (const Refusal& refusal) {
    throw refusal.place.empty() ? refusal.within(own.words()) : refusal;
  }

  void lower(const Operation& own) {
    const Operator& op = own.op;
    if (const auto kind = kind_of(op)) {
      omitted_.push_back({*kind, op.origin});
      if (*kind == Omitted::Kind::tail) plan_tail(own);
      return;
    }
    const std::optional<Cut> cut = graph_.cut_in([&] {
      const auto* const lowering = std::ranges::find(lowerings, op.type(), &OperatorRow::type);
      if (lowering == lowerings.end()) throw Cut{why_unknown(op)};
      lower_unless_guessed(own, lowering->lower);
      if (first_imported_ == nullptr && tensors_.values.contains(own.y().id)) first_imported_ = &op;
    });
    if (cut) {
      kinds_.emplace(op.origin->position, Omitted::Kind::cut);
      omitted_.push_back({Omitted::Kind::cut, op.origin, cut->reason});
    }
    const bool guesses = reads_guessed_shape(op) || kind_of(op);
    for (const ForeignTensorId output : op.outputs) {
      Tensor& y = tensors_.all[output];
      y.has_guessed_shape = guesses && (y.has_open_axis() || y.is_constant());
    }
  }

  bool reads_guessed_shape(const Operator& op) const {
    return std::ranges::any_of(op.inputs, [&](const auto& input) {
      return input && tensors_.all[*input].has_guessed_shape;
    });
  }

  // Shapes that do not suit each other are no fault of a file that leaves them open.
  void lower_unless_guessed(const Operation& own, void (*lowering)(const Operation&)) const try {
    lowering(own);
  } catch (const Refusal&) {
    if (!reads_guessed_shape(own.op)) throw;
    throw Cut{"the shape of its input is known only when the model runs"};
  }

  static std::string why_unknown(const Operator& op) {
    if (op.type() == "CUSTOM")
      return fmt::format("it is the custom operator `{}`", report::shortened(op.custom_name, 200));
    if (op.type() == "DEQUANTIZE") return "it leads into floating point inside the model";
    return is_one_of(op, {"SOFTMAX", "ARG_MAX"}) ? "the model computes on from its result"
                                                 : "this program does not import that type";
  }

  void plan_tail(const Operation& own) try {
    tail_steps_.emplace(&own.op, tail_step(own));
  } catch (const Cut&) {
    return;  // `run` stops there
  } catch (const Refusal&) {
    if (tensors_.values.contains(own.input().id) && !own.input().has_guessed_shape) throw;
  }

  // The stored integers as an output of the graph, unless only a cut or a tail gives them.
  const Value* output_for(ForeignTensorId id) {
    const auto writer = writers_.find(id);
    const bool is_written = writer != writers_.end();
    const bool is_cut = is_written && kind_of(*writer->second) == Omitted::Kind::cut;
    if (is_cut || !tensors_.values.contains(id)) return nullptr;
    const Value* stored = nullptr;
    at(is_written ? *writer->second : *first_imported_,
       [&](const Operation&) { stored = &graph_.output(id, tensors_.values.at(id)); });
    return stored;
  }

  void add_constant_output(const Tensor& tensor) {
    if (tensor.is_special || tensor.type == Type::float32 || tensor.type == Type::float16 ||
        info_of(tensor.type).size == 0)
      return;
    outputs_.push_back(output_of(graph_, tensor.name, tensor.shape, tensor.integers(),
                                 info_of(tensor.type).range));
  }

  // Goes back through a tail or an end to what the graph gives, and then on as far as `run` can.
  void add_output(ForeignTensorId id) {
    std::vector<TailStep> steps;
    ForeignTensorId reached = id;
    while (writers_.contains(id) && !tensors_.values.contains(id)) {
      const Operator& writer = *writers_.at(id);
      if (kind_of(writer).value_or(Omitted::Kind::cut) == Omitted::Kind::cut) break;
      id = *writer.inputs.front();
      graph_.spend(sizeof(TailStep));
      if (const auto step = tail_steps_.find(&writer); step != tail_steps_.end()) {
        steps.push_back(step->second);
      } else {
        steps.clear();
        reached = id;
      }
    }
    if (const Tensor& given = tensors_.all[id];
        given.is_constant() && steps.empty() && !given.has_guessed_shape)
      return add_constant_output(given);
    const Value* value = output_for(id);
    if (value == nullptr) return;
    certifier::ForeignOutput& output =
        outputs_.emplace_back(output_of(graph_, file_.tensors[reached].name, *value));
    output.range = info_of(file_.tensors[reached].type).range;

    output.read = [read = output.read, steps](const certifier::ForeignOutput::Results& results) {
      certifier::Array array = read(results);
      for (auto step = steps.rbegin(); step != steps.rend(); ++step) (*step)(array);
      return array;
    };
  }

  const File& file_;
  std::map<std::uint32_t, Omitted::Kind> kinds_;
  Tensors tensors_;
  importer::Builder graph_;
  std::map<ForeignTensorId, const Operator*> writers_;
  std::map<ForeignTensorId, const Operator*> ends_;  // by the float input
  std::map<const Operator*, TailStep> tail_steps_;

  const Operator* first_imported_ = nullptr;
  std::vector<certifier::ForeignInput> inputs_;
  std::vector<certifier::ForeignOutput> outputs_;
  std::vector<Omitted> omitted_;
};

}  // namespace

certifier::Foreign import_model(Bytes bytes) {
  importer::Budget budget(bytes.size());
  const File file = read_file(bytes, budget);
  return importer::lower_in_tries<Try>(file, budget);
}

}  // namespace wai::tflite
