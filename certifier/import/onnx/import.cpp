#include "certifier/import/onnx/import.hpp"

#include "certifier/import/onnx/operators.hpp"

namespace wai::onnx {
namespace {

// How many operators may lead from an initializer to the scale of a float input.
constexpr std::size_t most_steps_to_scale = 16;

struct Source {
  File file;
  const ExternalData& external;
};

// A tensor of four axes is taken for [N, C, H, W].
importer::Layout usual_layout(const Shape& shape) {
  if (shape.size() != 4) return importer::natural_layout(shape);
  return importer::with_axis_in_channels(shape, 1);
}

// Each name holds a copy of them.
std::int64_t bytes_of_parts(const Held& held) {
  const auto* activation = std::get_if<Activation>(&held);
  return activation != nullptr && activation->value
             ? std::ssize(activation->value->parts) * importer::bytes_per_part
             : 0;
}

std::set<std::string> types_in(const File& file) {
  std::set<std::string> types;
  for (const Node& node : file.nodes) types.insert(node.origin->type);
  return types;
}

Shape shape_of_input(const Name& input) {
  constexpr std::string_view advice =
      "; export the model with the size that you use, or fix it with `python -m "
      "onnxruntime.tools.make_dynamic_shape_fixed`";
  require(input.declared.dimensions.has_value(), "it has no shape{}", advice);
  Shape shape;
  for (const auto& [size, name] : input.declared.dimensions.value()) {
    require(size >= 1 || shape.empty(), "its dimension {}{} is open{}", shape.size(),
            name.empty() ? "" : fmt::format(", `{}`,", importer::short_name(name)), advice);
    shape.push_back(std::max<std::int64_t>(size, 1));
  }
  check_shape(shape);
  importer::check_size(shape);
  return shape;
}

// One try at lowering the whole model.
class Try {
 public:
  Try(const Source& source, const importer::Choices& choices, importer::Budget budget)
      : file_(source.file),
        wiring_(file_),
        graph_(choices, budget, {usual_layout, true, 1 << 27}),
        held_(file_.names.size()),
        is_lowered_(file_.nodes.size()) {
    for (const Tensor& tensor : file_.tensors)
      tensors_.push_back(decoded(graph_, tensor, source.external));
    for (NameId id; id < held_.end_id(); ++id.value) {
      if (const auto tensor = file_.names[id].tensor) held_[id] = tensors_[*tensor];
    }
    for (const NameId input : file_.inputs) add_input(input);
    for (const Node& node : file_.nodes) lower_once(node);
  }

  std::optional<importer::Choices> next_choices() const { return graph_.next_choices(); }

  certifier::Foreign finish() && {
    if (!first_imported_ || !graph_.has_input())
      importer::refuse_for_nothing_imported(types_in(file_), importer::first_cut_words(omitted_));
    std::vector<certifier::ForeignOutput> outputs;
    for (const NameId id : file_.outputs) {
      const auto* constant = std::get_if<Constant>(&held_[id]);
      if (constant != nullptr && info_of(constant->type).kind == TypeInfo::Kind::integer)
        outputs.push_back(output_of(graph_, file_.names[id].text, constant->shape,
                                    constant->integers(), info_of(constant->type).range));
      if (const Value* value = graph_output(id))
        outputs.push_back(output_of(graph_, file_.names[id].text, *value));
    }
    for (const Omitted& one : omitted_) {
      for (const auto& input : file_.nodes[one.op->position].inputs) {
        if (input && one.kind != Omitted::Kind::end) graph_output(*input);
      }
    }
    graph_.begin(first_imported_);
    certifier::Foreign foreign = std::move(graph_).finish();
    foreign.inputs = std::move(inputs_);
    foreign.outputs = std::move(outputs);
    foreign.omissions.operators = std::move(omitted_);
    foreign.why_not_run = why_not_run(foreign);
    foreign.is_onnx = true;
    foreign.has_float_steps = std::ranges::any_of(held_, [](const Held& held) {
      const auto* activation = std::get_if<Activation>(&held);
      return activation != nullptr && activation->past == Activation::Past::requantised;
    });
    return foreign;
  }

 private:
  Operation operation_for(const Node& node) {
    Operation op{node, wiring_, graph_, tensors_};
    for (const auto& input : node.inputs) op.inputs.push_back(input ? &held_[*input] : nullptr);
    return op;
  }

  // Lowers what gives a constant before its turn. False if it is no constant.
  bool make_constant(NameId id, std::size_t& steps) {
    const std::optional<std::size_t> writer = file_.names[id].writer;
    if (writer && !is_lowered_[*writer] && ++steps <= most_steps_to_scale) {
      const Node& node = file_.nodes[*writer];
      if (std::ranges::all_of(node.inputs, [&](const auto& input) {
            return !input || make_constant(*input, steps);
          }))
        lower_once(node);
    }
    return std::holds_alternative<Constant>(held_[id]);
  }

  // Nothing unless all that read the float input quantise it alike.
  std::optional<Scaling> scaling_of_end(NameId input) try {
    std::optional<Scaling> common;
    for (const Node* node : wiring_.quantisers_of(input)) {
      for (std::size_t position = 1, steps = 0; position < node->inputs.size(); ++position) {
        if (node->inputs[position]) make_constant(*node->inputs[position], steps);
      }
      const Scaling own = importer::within(
          node->origin->words(), [&] { return scaling_of_quantize(operation_for(*node)); });
      if (common.value_or(own) != own) return std::nullopt;
      common = own;
    }
    return common;
  } catch (const Cut&) {
    return std::nullopt;
  }

  void add_input(NameId id) {
    const Name& name = file_.names[id];
    const Shape shape = importer::within(fmt::format("input `{}`", importer::short_name(name.text)),
                                         [&] { return shape_of_input(name); });
    const std::optional<Scaling> end =
        is_real(name.declared.type) ? scaling_of_end(id) : std::nullopt;
    const Type type = end ? end->type : name.declared.type;
    certifier::ForeignInput& input = inputs_.emplace_back(certifier::ForeignInput{
        shape, info_of(type).range, info_of(name.declared.type).numpy_name});
    if (!can_be_stored(type)) {
      held_[id] = Unknown{.name = id, .shape = shape};
      return;
    }
    const Value value = graph_.input(id, shape, input.range, Builder::Source::model);
    held_[id] =
        Activation{.type = type, .value = value, .scaled = end, .is_float_input = end.has_value()};
    input.places = std::async(std::launch::deferred, [value] { return value.places(); });
    if (end)
      input.float_end = {static_cast<float>(rounded_to(Type::float32, end->scale)),
                         end->zero_point};
  }

  void lower_once(const Node& node) {
    if (is_lowered_[node.origin->position]) return;
    is_lowered_[node.origin->position] = true;
    Operation op = operation_for(node);
    graph_.begin(node.origin);
    if (const auto cut =
            graph_.cut_in([&] { importer::within(node.origin->words(), [&] { lower(op); }); })) {
      omitted_.push_back({Omitted::Kind::cut, node.origin, cut->reason});
      op.results.clear();
    } else if (op.omitted) {
      omitted_.push_back({*op.omitted, node.origin});
    } else if (!first_imported_ && !is_constant(op.results.front())) {
      first_imported_ = node.origin;
    }
    op.results.resize(node.outputs.size());
    for (const Held& result : op.results) graph_.spend(bytes_of_parts(result));
    for (std::size_t k = 0; k < node.outputs.size(); ++k) {
      if (!node.outputs[k]) continue;
      const NameId id = *node.outputs[k];
      held_[id] = std::move(op.results[k]);
      if (auto* unknown = std::get_if<Unknown>(&held_[id]))
        std::tie(unknown->name, unknown->shape) = std::pair(id, wiring_.declared_shape(id));
    }
  }

  // Its integers as an output of the graph, if the graph has them.
  const Value* graph_output(NameId id) {
    const std::optional<Value> value = integers_of(held_[id]);
    const std::optional<std::size_t> writer = file_.names[id].writer;
    graph_.begin(writer ? file_.nodes[*writer].origin : first_imported_);
    return value ? &graph_.output(id, *value) : nullptr;
  }

  std::string why_not_run(const certifier::Foreign& foreign) const {
    const auto is_dynamic = [](const Node& node) { return node.is({"DynamicQuantizeLinear"}); };
    if (std::ranges::any_of(file_.nodes, is_dynamic))
      return "it is quantised dynamically, so its scales are computed in floating point";
    const bool has_further_input =
        std::ranges::any_of(foreign.loaded.graph.inputs, &whg1::Input::is_from_cut);
    return has_further_input && !foreign.omissions.has_cut()
               ? "it quantises a value that is computed in floating point, or quantises one input "
                 "in several ways"
               : "";
  }

  const File& file_;
  Wiring wiring_;
  Builder graph_;
  std::vector<Constant> tensors_;
  Table<NameId, Held> held_;
  std::vector<bool> is_lowered_;
  importer::SharedOperator first_imported_;

  std::vector<certifier::ForeignInput> inputs_;
  std::vector<Omitted> omitted_;
};

}  // namespace

void for_each_external_file(Bytes model, const std::function<void(std::string_view)>& read) {
  importer::Budget budget(model.size());
  std::set<std::string_view> locations;
  for (const Tensor& tensor : read_file(model, budget).tensors) {
    if (tensor.is_external && locations.insert(tensor.location()).second)
      importer::within(tensor.words(), [&] { read(tensor.location()); });
  }
}

certifier::Foreign import_model(Bytes model, const ExternalData& external) {
  // Several locations may lead to one file.
  std::map<const std::uint8_t*, std::size_t> sizes{{model.data(), model.size()}};
  for (const auto& [location, bytes] : external) sizes.emplace(bytes.data(), bytes.size());
  std::size_t size = 0;
  for (const auto& one : sizes) size += one.second;
  importer::Budget budget(size);
  const Source source{read_file(model, budget), external};
  if (!has_quantised_activations(source.file)) {
    importer::refuse_for_nothing_imported(
        types_in(source.file),
        "This model computes in floating point, even if its weights are quantised. onnxruntime's "
        "quantize_static quantises its activations too, and makes a model that "
        "we can read: from onnxruntime.quantization import quantize_static; "
        "quantize_static(\"float.onnx\", \"int8.onnx\", reader), where reader is a "
        "CalibrationDataReader that gives real inputs");
  }
  return importer::lower_in_tries<Try>(source, budget);
}

}  // namespace wai::onnx
