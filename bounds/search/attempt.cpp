#include "bounds/search/attempt.hpp"

#include "bounds/search/patterns.hpp"

namespace wai::bounds {

std::vector<TensorId> may_be_refused(const whg1::Graph& graph, const GraphBounds& certified) {
  std::vector<TensorId> tensors;
  const auto add = [&](TensorId tensor, const Interval& values) {
    const whg1::TensorDecl& declared = graph.tensors[tensor];
    if (declared.policy == whg1::Policy::check && !Interval::of(declared.range).holds(values))
      tensors.push_back(tensor);
  };
  for (const whg1::Input& input : graph.inputs) {
    if (input.kind == whg1::InputKind::state) add(input.tensor, Interval::point(input.initial));
  }
  for (NodeId id; id < graph.nodes.end_id(); ++id.value) {
    for (const OutputBounds& output : certified[id].outputs) add(output.tensor, output.result);
  }
  return tensors;
}

std::optional<Geometry> narrowed(const SearchContext& context, Geometry geometry, TensorId tensor,
                                 const Window& window, double most_work) {
  std::vector<Field::Part> wanted{{tensor, window}};
  for (const TensorId checked : context.checked)
    wanted.push_back({checked, whole(geometry.plan[checked])});
  std::optional<Field> field =
      exact_field_of(context.graph, context.makers, geometry, wanted, most_work);
  if (!field) return std::nullopt;
  // A request has something of every input.
  for (const whg1::Input& input : context.graph.inputs) {
    if (field->places.emplace(input.tensor, field->parts.size()).second)
      field->parts.push_back({input.tensor, whole({1, 1})});
  }
  geometry.work = work_of(field->cost, field->parts.size());
  geometry.field = std::make_shared<const Field>(std::move(*field));
  return geometry;
}

// A whole decode also shows the other nodes, and lets a state build up.
void Attempt::narrow_to(TensorId tensor, const Element& element) {
  const bool is_light = geometry.cost.peak_bytes <= light_bytes;
  if (is_light && geometry.work <= work / worth_narrowing) return;
  if (suits_attempt(geometry) && repeats_within(context.graph, geometry, 0) > 1) return;
  const Window one{{element.y, element.y}, {element.x, element.x}};
  if (auto part = narrowed(context, geometry, tensor, one,
                           geometry.work / (is_light ? worth_narrowing : 1)))
    geometry = std::move(*part);
}

Decodes Attempt::decodes_of(const whg1::Request& request, double most_work) const {
  return {context.graph, context.makers, geometry, request,
          repeats_within(context.graph, geometry, most_work)};
}

}  // namespace wai::bounds
