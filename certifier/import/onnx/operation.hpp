// One operator while it is lowered: what it reads, its arguments, and what it gives.
#pragma once

#include "certifier/import/onnx/held.hpp"
#include "certifier/import/onnx/wiring.hpp"
#include "certifier/import/rules.hpp"

namespace wai::onnx {

using certifier::Omitted;
using importer::axis_in;
using importer::Builder;
using importer::Cut;
using importer::require;
using Numbers = std::vector<std::int64_t>;

// A function throws a Cut for a form that we do not import, and a Refusal for one that is wrong.
struct Operation {
  const Node& node;
  const Wiring& wiring;
  Builder& graph;
  const std::vector<Constant>& tensors;  // the file's
  std::vector<const Held*> inputs{};     // null for one that is left out
  bool is_quantised = false;             // as Wiring says of its result

  std::vector<Held> results{};
  std::optional<Omitted::Kind> omitted{};

  bool has(std::size_t position) const {
    return position < inputs.size() && inputs[position] != nullptr;
  }
  const Held& input(std::size_t position = 0) const;
  // Null if it is left out or holds something else.
  template <class Kind>
  const Kind* input_as(std::size_t position = 0) const {
    return has(position) ? std::get_if<Kind>(inputs[position]) : nullptr;
  }
  const Constant& constant(std::size_t position) const;
  // Stored or scaled.
  const Activation& activation(std::size_t position = 0) const;
  const Activation& scaled(std::size_t position = 0) const;

  // Attributes. An integer is held within 40 bits.
  bool has(std::string_view name) const { return node.attributes.contains(name); }
  std::int64_t integer(std::string_view name, std::int64_t otherwise) const;
  double real(std::string_view name, double otherwise) const;
  std::string_view text(std::string_view name, std::string_view otherwise) const;
  std::optional<Numbers> integers(std::string_view name) const;
  // An argument that is an attribute in one operator set, and that input in another.
  std::optional<Numbers> integers(std::string_view name, std::size_t position) const;
  double real(std::string_view name, std::size_t position, double otherwise) const;
  // It is a cut unless the attribute has this value, or is left out.
  void expect(std::string_view name, double value) const;
  void expect_no(std::string_view name) const;

  void expect_quantised() const;

  void give(Held result);
  // For an operator that is imported only if its result is quantised.
  void give_pending(std::optional<Shape> shape,
                    std::function<Value(double, const Output&)> quantised);
  void give_tail(Unknown::Kind kind, std::optional<Value> given);
};

// A negative one counts from the end, and either is held within 0 and the size.
inline std::int64_t position_within(std::int64_t position, std::int64_t size) {
  return std::clamp<std::int64_t>(position < 0 ? position + size : position, 0, size);
}

// Throws a Cut if it has no shape.
const Value& value_of(const Activation& x);
// Of a scaled value, less its zero point.
Value centred(Builder& graph, const Activation& x);

}  // namespace wai::onnx
