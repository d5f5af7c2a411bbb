// import/ turns a model of another format into a graph. Each format has a folder, which reads the
// file and says what its operators compute; start at its import.cpp. The files here are what all
// formats share. The Builder below makes nodes and knows their origins, rules.hpp leads from a file
// to a finished model, layout.hpp says where a foreign tensor lies in the graph, and arrange.cpp
// changes that. moves.hpp, constants.hpp, elementwise.hpp and windows.hpp lower operators.
#pragma once

#include <functional>
#include <map>

#include "certifier/import/layout.hpp"
#include "certifier/set/foreign.hpp"
#include "whg1/builder.hpp"

namespace wai::importer {

using SharedOperator = std::shared_ptr<const whg1::ForeignOperator>;
using Duty = whg1::Origin::Duty;
// A tensor's position in the foreign file.
using ForeignTensorId = Index<struct ForeignTensorTag>;

// Thrown for an operator that cannot be imported.
struct Cut {
  std::string reason;
};

// A constant's stored integers. Only bytes can be unsigned.
struct Integers {
  whg1::IntArray array{};
  bool is_unsigned = false;

  std::int64_t operator[](std::size_t index) const {
    return is_unsigned ? array.bytes()[index] : array[index];
  }
};

// A foreign tensor as the graph has it.
struct Value {
  struct Part {
    TensorId tensor;
    Layout layout;
  };

  Shape shape;
  Range type;
  std::int64_t offset = 0;  // the graph holds each stored integer less this
  // There are several after a concatenation that the graph cannot do. They then take `turns` turns
  // to give the elements, each an equal share of its own in each turn.
  std::vector<Part> parts{};
  std::int64_t turns = 1;
  std::optional<Integers> constant{};  // in place of parts

  SharedOperator rearranged_by{};         // the operator that last changed its layout
  std::optional<std::size_t> way_back{};  // to an input whose layout decides its own

  void expect_computed() const {
    if (constant) throw Cut{"it reads only constants"};
  }
  // Null unless it is one tensor.
  const Layout* layout() const { return parts.size() == 1 ? &parts.front().layout : nullptr; }
  TensorId tensor() const { return parts.at(0).tensor; }
  // Each element's index in the parts' tensors, laid end to end.
  std::vector<std::size_t> places() const;
  certifier::Array read(const certifier::ForeignOutput::Results& results) const;
};

// A layout that does not suit an operator shows only when that operator is reached. The model is
// then lowered again, with what was learnt.
struct Choices {
  std::map<ForeignTensorId, Layout> input_layouts;
  std::map<std::uint32_t, std::string> cuts;  // by operator, with the reason
  bool is_last_try = false;
};

// About what a node, and a channel with parameters of its own, take by the time that they are
// judged.
constexpr std::int64_t bytes_per_node = 2048;
constexpr std::int64_t bytes_per_channel = 256;
constexpr std::int64_t bytes_per_part = 128;  // of a Value

// Keeps a small file from asking for much memory.
class Budget {
 public:
  explicit Budget(std::size_t file_size);
  // Throws a Refusal past the limit.
  void spend(std::int64_t bytes);

 private:
  std::int64_t limit_;
  std::int64_t spent_ = 0;
};

// Throws a Refusal if no tensor of a graph may have so many elements.
void check_size(const Shape& shape);

inline std::uint32_t narrow(std::int64_t size) { return static_cast<std::uint32_t>(size); }

// How a lowering puts elements in their places. That of a released one is fixed.
struct Placing {
  Layout (*usual_layout)(const Shape&) = natural_layout;
  // Without this a constant may vary only by channel, and a tensor is rearranged only as a whole.
  bool is_free = false;
  std::int64_t ration = 1 << 24;
};

class Builder {
 public:
  Builder(Choices choices, Budget budget, Placing ways)
      : placing(ways), choices_(choices), learnt_(std::move(choices)), budget_(budget) {}

  const Placing placing;

  // The origin of the nodes that follow.
  void begin(SharedOperator op) { op_ = std::move(op); }
  const SharedOperator& op() const { return op_; }
  // Has `lower` lower that operator, and gives the Cut if it is one. The try is then void if it had
  // added anything.
  std::optional<Cut> cut_in(const std::function<void()>& lower);
  bool has_input() { return !graph_.graph().inputs.empty(); }

  enum class Source : std::uint8_t { model, cut };

  Value input(ForeignTensorId id, const Shape& shape, Range type, Source source);
  // Adds outputs of the graph which hold the stored integers, once for each tensor.
  const Value& output(ForeignTensorId id, const Value& value);

  TensorId add(const whg1::Operator& op, std::vector<TensorId> inputs, Extent extent,
               whg1::Origin origin = {});
  void saturate(TensorId tensor, Range range) {
    graph_.set_policy(tensor, whg1::Policy::saturate, range);
  }
  // To complete the node that writes the tensor.
  void amend(TensorId tensor, const std::function<void(whg1::Operator&, whg1::Origin&)>& change);
  Extent extent(TensorId tensor) const { return extents_[tensor]; }

  // On what the graph uses again and again, though the file has it once.
  void spend(std::int64_t bytes) { budget_.spend(bytes); }
  // Zeros for the caller to fill, which live as long as the graph.
  std::span<std::uint8_t> allocate(const Shape& factors);
  whg1::IntArray array(std::span<const std::int64_t> values, whg1::Width least);
  whg1::Requant no_scaling() {
    return {.shifts = array(std::array<std::int64_t, 1>{0}, whg1::Width::i8)};
  }
  // multiplier * x + bias, exactly. There is a bias for each channel, or none.
  TensorId affine(TensorId x, std::int64_t multiplier, std::span<const std::int64_t> biases = {});

  // The same stored integers, held less this offset.
  Value offset_by(Value value, std::int64_t offset);
  // Two ways to another layout in the next try: to lay out an input anew, and to cut the
  // rearrangement behind the value. Each gives nothing if it cannot, and else makes this try void
  // and gives a stand-in, with which it goes on to learn the rest.
  std::optional<Value> retry_with_input_layout(const Value& value, const Layout& wanted);
  std::optional<Value> retry_with_cut(const Value& value, const Layout& wanted);
  // Where a window reads an input as it stands, a rearrangement of that input has to give way.
  void keep_input_layout(const Value& value);
  // The weights that only move elements are rationed, in bytes.
  std::int64_t ration_left() const { return placing.ration - weights_moving_; }
  bool take_ration(std::int64_t bytes);
  // Notes how a layout for the value leads to one for the value that it is made from.
  void note_way_back(Value& value, std::function<std::optional<Layout>(const Layout&)> step);

  // Nothing unless the try is void.
  std::optional<Choices> next_choices() const;
  // The nodes that depend on no cut come first. Throws a Refusal.
  certifier::Foreign finish() &&;

 private:
  struct WayBack {
    ForeignTensorId input;
    Layout layout;  // of that input
    std::optional<std::size_t> previous{};
    std::function<std::optional<Layout>(const Layout&)> step{};
  };

  TensorId add_input(const Layout& layout, Range type, Source source);
  Value stand_in(const Value& value, const Layout& layout);

  Choices choices_;
  Choices learnt_;
  bool is_void_ = false;
  Budget budget_;
  std::int64_t weights_moving_ = 0;
  whg1::GraphBuilder graph_;
  whg1::Pieces arrays_;
  SharedOperator op_;
  Table<TensorId, Extent> extents_;
  std::vector<bool> is_behind_cut_;
  std::vector<WayBack> ways_back_;
  std::map<ForeignTensorId, Value> outputs_;
  std::map<std::pair<TensorId, std::int64_t>, TensorId> moved_;  // by that constant
};

}  // namespace wai::importer
