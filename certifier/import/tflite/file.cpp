#include "certifier/import/tflite/file.hpp"

#include <fmt/format.h>
#include <tflite_schema.h>

#include <set>

#include "certifier/bytes/limits.hpp"
#include "certifier/import/rules.hpp"
#include "report/printable.hpp"

namespace wai::tflite {
namespace {

using schema::OperatorType;

using importer::within;

template <class T>
std::size_t length_of(const flatbuffers::Vector<T>* vector) {
  return vector != nullptr ? vector->size() : 0;
}

// Its elements need not be aligned, so they are never read through the vector.
template <class T>
Bytes bytes_in(const flatbuffers::Vector<T>* vector) {
  return vector != nullptr ? Bytes(vector->Data(), vector->size() * sizeof(T)) : Bytes();
}

template <class T>
whg1::IntArray integers_in(const flatbuffers::Vector<T>* vector) {
  return {bytes_in(vector), whg1::Width{sizeof(T)}};
}

std::string_view text_in(const flatbuffers::String* text) { return text_of(bytes_in(text)); }

std::uint32_t position_in(std::int64_t position, std::size_t count, std::string_view noun) {
  if (position >= 0 && std::cmp_less(position, count)) return static_cast<std::uint32_t>(position);
  throw Refusal(fmt::format("it names {} {}, but the file has {}, numbered from 0", noun, position,
                            report::counted(count, noun)));
}

// The fields that the tables share by name. All are 0 unless the operator has this very table.
template <class Table>
Options options_from(const schema::Operator& op) {
  Options own;
  const Table* from = op.options_type() == schema::OptionsTraits<Table>::enum_value
                          ? static_cast<const Table*>(op.options())
                          : nullptr;
  if (from == nullptr) return own;
  // clang-format off
  if constexpr (requires { from->activation(); }) own.activation = from->activation();
  if constexpr (requires { from->padding(); }) own.padding = from->padding();
  if constexpr (requires { from->stride_h(); }) own.stride = {from->stride_h(), from->stride_w()};
  if constexpr (requires { from->dilation_h(); }) own.dilation = {from->dilation_h(), from->dilation_w()};
  if constexpr (requires { from->filter_h(); }) own.filter = {from->filter_h(), from->filter_w()};
  if constexpr (requires { from->bias_type(); }) own.bias_type = Type{from->bias_type()};
  if constexpr (requires { from->keep_dims(); }) own.keeps_dims = from->keep_dims();
  if constexpr (requires { from->axis(); }) own.axis = from->axis();
  if constexpr (requires { from->alpha(); }) own.factor = from->alpha();
  if constexpr (requires { from->beta(); }) own.factor = from->beta();
  if constexpr (requires { from->pot_scale_int16(); }) own.pot_scale_int16 = from->pot_scale_int16();
  // clang-format on
  if constexpr (std::same_as<Table, schema::Resize>) {
    own.aligns_corners = from->align_corners();
    own.has_half_pixel_centers = from->half_pixel_centers();
  } else if constexpr (std::same_as<Table, schema::FullyConnected>) {
    if (from->weights_format() != 0) own.unsupported = "weights_format";
  } else if constexpr (std::same_as<Table, schema::Concatenation>) {
    if (from->activation() != 0) own.unsupported = "activation";
  } else if constexpr (std::same_as<Table, schema::StridedSlice>) {
    own.begin_mask = from->begin_mask();
    own.end_mask = from->end_mask();
    own.shrink_axis_mask = from->shrink_axis_mask();
    if (from->ellipsis_mask() != 0) own.unsupported = "ellipsis_mask";
    if (from->new_axis_mask() != 0) own.unsupported = "new_axis_mask";
    if (from->offset()) own.unsupported = "offset";
  }
  return own;
}

Options options_of(OperatorType type, const schema::Operator& op) {
  static const std::map<OperatorType, Options (*)(const schema::Operator&)> readers{
      {OperatorType::CONV_2D, options_from<schema::Conv>},
      {OperatorType::DEPTHWISE_CONV_2D, options_from<schema::DepthwiseConv>},
      {OperatorType::AVERAGE_POOL_2D, options_from<schema::Pool>},
      {OperatorType::MAX_POOL_2D, options_from<schema::Pool>},
      {OperatorType::FULLY_CONNECTED, options_from<schema::FullyConnected>},
      {OperatorType::SOFTMAX, options_from<schema::Softmax>},
      {OperatorType::CONCATENATION, options_from<schema::Concatenation>},
      {OperatorType::ADD, options_from<schema::Add>},
      {OperatorType::SUB, options_from<schema::Sub>},
      {OperatorType::MUL, options_from<schema::Mul>},
      {OperatorType::MEAN, options_from<schema::Mean>},
      {OperatorType::STRIDED_SLICE, options_from<schema::StridedSlice>},
      {OperatorType::TRANSPOSE_CONV, options_from<schema::TransposeConv>},
      {OperatorType::PACK, options_from<schema::Pack>},
      {OperatorType::RESIZE_NEAREST_NEIGHBOR, options_from<schema::Resize>},
      {OperatorType::LEAKY_RELU, options_from<schema::LeakyRelu>},
  };
  const auto reader = readers.find(type);
  return reader != readers.end() ? reader->second(op) : Options();
}

// Tables may share a vector or a string, so what is copied from them is paid for.
class Reader {
 public:
  Reader(Bytes bytes, const schema::Model& model, importer::Budget& budget)
      : bytes_(bytes), model_(model), budget_(budget) {}

  File read(const schema::Subgraph& graph) && {
    for (std::uint32_t i = 0; i < length_of(model_.buffers()); ++i)
      within(fmt::format("buffer {}", i),
             [&] { buffers_.push_back(data_of(*model_.buffers()->Get(i))); });
    for (std::uint32_t i = 0; i < length_of(graph.tensors()); ++i)
      within(fmt::format("tensor {}", i), [&] { add_tensor(*graph.tensors()->Get(i)); });
    within("the model's inputs", [&] { file_.inputs = tensors_in(graph.inputs()); });
    within("the model's outputs", [&] { file_.outputs = tensors_in(graph.outputs()); });
    for (const ForeignTensorId input : file_.inputs) {
      if (!is_written_.insert(input).second)
        throw Refusal({}, "the model's inputs", file_.tensors[input].words() + " is listed twice");
    }
    for (std::uint32_t i = 0; i < length_of(graph.operators()); ++i)
      within(fmt::format("operator {}", i), [&] { add_operator(*graph.operators()->Get(i)); });
    if (file_.outputs.empty()) throw Refusal({}, "subgraph 0", "the model has no output");
    for (const ForeignTensorId output : file_.outputs) {
      if (!has_value(output))
        throw Refusal({}, file_.tensors[output].words(),
                      "it is an output, but no operator writes it");
    }
    return std::move(file_);
  }

 private:
  Bytes data_of(const schema::Buffer& buffer) const {
    if (buffer.offset() <= 1) return bytes_in(buffer.data());
    if (buffer.offset() <= bytes_.size() && buffer.size() <= bytes_.size() - buffer.offset())
      return bytes_.subspan(buffer.offset(), buffer.size());
    throw Refusal(fmt::format(
        "its {} bytes from byte {} on leave the file, which has {}; the file is damaged or cut off",
        buffer.size(), buffer.offset(), bytes_.size()));
  }

  static Shape shape_in(const whg1::IntArray& sizes) {
    if (sizes.size() > certifier::limits::foreign_axes) {
      throw Refusal(fmt::format("it has {} axes; this program's limit is {}", sizes.size(),
                                certifier::limits::foreign_axes));
    }
    Shape shape;
    for (std::size_t axis = 0; axis < sizes.size(); ++axis) shape.push_back(sizes[axis]);
    if (std::ranges::any_of(shape, [](std::int64_t size) { return size < 0; }))
      throw Refusal(fmt::format("its shape {} has a negative size", whg1::shape_text(shape)));
    return shape;
  }

  void add_tensor(const schema::Tensor& from) {
    Tensor tensor{file_.tensors.end_id(), text_in(from.name()), Type{from.type()},
                  shape_in(integers_in(from.shape())), integers_in(from.signature())};
    // Buffer 0 stands for none, and a file with no constants need not list it.
    if (from.buffer() != 0 || !buffers_.empty())
      tensor.data = buffers_[position_in(from.buffer(), buffers_.size(), "buffer")];
    tensor.is_special =
        from.is_variable() || from.sparsity() != nullptr || from.external_buffer() != 0;
    if (const schema::Quantisation* quantisation = from.quantisation()) {
      tensor.scales = bytes_in(quantisation->scales());
      tensor.zero_points = integers_in(quantisation->zero_points());
      tensor.is_special = tensor.is_special || quantisation->details_kind() != 0;
    }
    const TypeInfo type = info_of(tensor.type);
    if (tensor.is_constant() && type.size != 0 && !tensor.is_special &&
        Int128{elements_of(tensor.shape)} * type.size != tensor.data.size()) {
      throw Refusal(fmt::format("its buffer has {}, which does not match the shape {} of {}",
                                report::counted(tensor.data.size(), "byte"),
                                whg1::shape_text(tensor.shape), type.name));
    }
    budget_.spend(static_cast<std::int64_t>(sizeof(Tensor)));
    file_.tensors.add(std::move(tensor));
  }

  ForeignTensorId tensor_at(std::int64_t position) {
    budget_.spend(sizeof(ForeignTensorId));
    return {position_in(position, file_.tensors.size(), "tensor")};
  }

  std::vector<ForeignTensorId> tensors_in(const flatbuffers::Vector<std::int32_t>* positions) {
    std::vector<ForeignTensorId> tensors;
    for (std::size_t i = 0; i < length_of(positions); ++i)
      tensors.push_back(tensor_at(integers_in(positions)[i]));
    return tensors;
  }

  bool has_value(ForeignTensorId id) const {
    const Tensor& tensor = file_.tensors[id];
    return is_written_.contains(id) || tensor.is_constant() || tensor.is_special ||
           elements_of(tensor.shape) == 0;
  }

  void add_operator(const schema::Operator& from) {
    const std::uint32_t position =
        position_in(from.code_index(), length_of(model_.codes()), "operator code");
    const schema::OperatorCode& code = *model_.codes()->Get(position);
    const OperatorType type{std::max<std::int32_t>(code.old_code(), code.code())};
    const std::string_view type_name = schema::EnumNameOperatorType(type);
    Operator op{std::make_shared<whg1::ForeignOperator>(),
                type == OperatorType::CUSTOM ? text_in(code.custom_name()) : ""};
    op.origin->position = static_cast<std::uint32_t>(file_.operators.size());
    op.origin->type =
        type_name.empty() ? fmt::format("BUILTIN_{}", static_cast<std::int32_t>(type)) : type_name;
    op.options = options_of(type, from);

    const whg1::IntArray inputs = integers_in(from.inputs());
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      budget_.spend(sizeof(op.inputs.front()));
      const auto input = op.inputs.emplace_back(
          inputs[i] == -1 ? std::nullopt : std::optional(tensor_at(inputs[i])));
      if (input && !has_value(*input) && type != OperatorType::CUSTOM)
        throw Refusal(
            fmt::format("it reads {}, which has no value yet", file_.tensors[*input].words()));
    }
    op.outputs = tensors_in(from.outputs());
    for (const ForeignTensorId output : op.outputs) {
      if (file_.tensors[output].is_constant() || !is_written_.insert(output).second)
        throw Refusal(
            fmt::format("it writes {}, which already has a value", file_.tensors[output].words()));
    }
    if (!op.outputs.empty()) {
      const Tensor& first = file_.tensors[op.outputs.front()];
      budget_.spend(std::ssize(first.name));
      op.origin->name = first.name;
      op.origin->short_name = importer::short_name(first.name);
      op.origin->shape = first.shape;
    }
    budget_.spend(static_cast<std::int64_t>(sizeof(Operator) + sizeof(whg1::ForeignOperator)));
    file_.operators.push_back(std::move(op));
  }

  Bytes bytes_;
  const schema::Model& model_;
  importer::Budget& budget_;
  File file_;
  std::vector<Bytes> buffers_;
  std::set<ForeignTensorId> is_written_;
};

}  // namespace

TypeInfo info_of(Type type) {
  static const std::map<Type, TypeInfo> known{
      {Type::float32, {"float32", 4, "<f4"}},
      {Type::float16, {"float16", 2, "<f2"}},
      {Type::int32, {"int32", 4, "<i4", {INT32_MIN, INT32_MAX}}},
      {Type::uint8, {"uint8", 1, "|u1", {0, 255}}},
      {Type::int64, {"int64", 8, "<i8"}},
      {Type::int16, {"int16", 2, "<i2", {-32768, 32767}}},
      {Type::int8, {"int8", 1, "|i1", {-128, 127}}},
  };
  const auto found = known.find(type);
  return found != known.end() ? found->second : TypeInfo();
}

std::string Tensor::words() const {
  return fmt::format("tensor {} (`{}`)", id.value, importer::short_name(name));
}

File read_file(Bytes bytes, importer::Budget& budget) {
  // Only buffers can lie past the 2 GiB that a FlatBuffer may have.
  flatbuffers::Verifier verifier(
      bytes.data(), std::min<std::size_t>(bytes.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1));
  if (!schema::VerifyModelBuffer(verifier)) {
    throw Refusal({}, fmt::format("byte {} or before", bytes.size()),
                  "the file is a damaged or cut off TFLite model, for its FlatBuffer does not "
                  "verify; fetch or write it again");
  }
  const schema::Model& model = *schema::GetModel(bytes.data());
  if (model.version() != 3)
    throw Refusal({}, "the model's version",
                  fmt::format("it is {}, and only 3 is known", model.version()));
  if (length_of(model.subgraphs()) == 0)
    throw Refusal({}, "the model's subgraphs", "it has no subgraph");
  File file = Reader(bytes, model, budget).read(*model.subgraphs()->Get(0));
  file.subgraphs = model.subgraphs()->size();
  return file;
}

}  // namespace wai::tflite
