// One operator while it is lowered: its tensors, and the rules that all operators share.
#pragma once

#include "certifier/import/rules.hpp"
#include "certifier/import/tflite/arithmetic.hpp"
#include "certifier/import/tflite/file.hpp"

namespace wai::tflite {

using certifier::Quantisation;
using importer::axis_in;
using importer::Cut;
using importer::require;
using importer::Value;

// The file's tensors, with the shapes and the constants that have been computed so far.
struct Tensors {
  Table<ForeignTensorId, Tensor> all;
  std::map<ForeignTensorId, Value> values{};
};

// Why no imported operator can compute with the tensor, if none can.
std::optional<std::string> why_not_data(const Tensor& tensor);
// Of such a tensor. Throws a Refusal if they are not valid.
Quantisation quantisation_of(const Tensor& tensor);

// A function throws a Cut for a form that we do not import, and a Refusal for one that is wrong.
class Operation {
 public:
  Operation(const Operator& own, Tensors& tensors, importer::Builder& builder)
      : op(own), options(own.options), graph(builder), tensors_(tensors) {}

  const Operator& op;
  const Options& options;
  importer::Builder& graph;

  // Which inputs an operator has. Those that are not data must be constants.
  struct Form {
    std::size_t least_inputs = 1;
    std::size_t most_inputs = 1;
    std::optional<std::size_t> data = 0;  // nothing if all are
    bool changes_type = false;
  };
  // Comes before all else.
  void expect(const Form& form) const;
  void expect_counts(std::size_t least_inputs, std::size_t most_inputs) const;

  bool has(std::size_t position) const {
    return position < op.inputs.size() && op.inputs[position];
  }
  const Tensor& input(std::size_t position = 0) const {
    return tensors_.all[op.inputs.at(position).value()];
  }
  const Tensor& y() const { return tensors_.all[op.outputs.at(0)]; }

  // What a cut has written becomes an input of the graph.
  Value value(std::size_t position = 0) const;
  // The same less its zero point.
  Value centred(std::size_t position = 0) const;
  // A constant of sizes, axes or positions, each held within 32 bits.
  std::vector<std::int64_t> indices(std::size_t position) const;
  // With the operator's own activation, or with these real limits.
  importer::Output output() const;
  importer::Output output(float least, float most) const;

  // Each holds the shape to the one that the file declares.
  void give(Value result) const;
  void give_constant(const Shape& shape, whg1::IntArray elements) const;
  void settle_shape(const Shape& shape) const;

 private:
  Tensors& tensors_;
};

}  // namespace wai::tflite
