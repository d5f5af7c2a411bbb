#include "certifier/import/rules.hpp"

#include <fmt/ranges.h>

#include "report/printable.hpp"

namespace wai::importer {

std::size_t axis_in(std::int64_t axis, std::size_t rank) {
  const auto count = static_cast<std::int64_t>(rank);
  require(axis >= -count && axis < count, "it names the axis {} of a tensor that has {}", axis,
          rank);
  return static_cast<std::size_t>(axis < 0 ? axis + count : axis);
}

std::vector<std::size_t> order_in(std::span<const std::int64_t> axes, std::size_t rank) {
  std::vector<std::size_t> order;
  for (const std::int64_t axis : axes) order.push_back(axis_in(axis, rank));
  require(order.size() == rank && std::set(order.begin(), order.end()).size() == rank,
          "its order does not name each of the {} axes once", rank);
  return order;
}

Shape reshaped(const Shape& from, Shape sizes) {
  const auto rest = std::ranges::find(sizes, -1);
  if (rest != sizes.end()) *rest = 1;
  for (const std::int64_t size : sizes)
    require(size >= 1 || (size == 0 && elements_of(from) == 0), "it is given the size {}", size);
  if (rest != sizes.end())
    *rest = elements_of(from) / std::max<std::int64_t>(elements_of(sizes), 1);
  require(elements_of(sizes) == elements_of(from),
          "the shape {} has not as many elements as its input's, {}", whg1::shape_text(sizes),
          whg1::shape_text(from));
  return sizes;
}

std::string short_name(std::string_view name) { return report::shortened(name, 80); }

std::string first_cut_words(std::span<const certifier::Omitted> omitted) {
  using certifier::Omitted;
  const auto cut = std::ranges::find(omitted, Omitted::Kind::cut, &Omitted::kind);
  return cut == omitted.end()
             ? "A model's ends and its tail are never imported"
             : fmt::format("The first cut is {}, because {}", cut->op->words(), cut->reason);
}

void refuse_for_nothing_imported(const std::set<std::string>& types, std::string_view advice) {
  throw Refusal(fmt::format(
      "no operator can be imported; it has {}. {}",
      types.empty() ? "none" : report::shortened(fmt::to_string(fmt::join(types, ", ")), 2000),
      advice));
}

certifier::ForeignOutput output_of(Builder& graph, std::string_view name, const Value& stored) {
  graph.spend(std::ssize(name) +
              std::ssize(stored.parts) * static_cast<std::int64_t>(sizeof(Value)));
  certifier::ForeignOutput output{std::string(name),
                                  {},
                                  [stored](const auto& results) { return stored.read(results); },
                                  stored.type};
  for (const Value::Part& part : stored.parts) output.tensors.push_back(part.tensor);
  return output;
}

certifier::ForeignOutput output_of(Builder& graph, std::string_view name, const Shape& shape,
                                   Integers constant, Range type) {
  graph.spend(std::ssize(name));
  return {std::string(name),
          {},
          [shape, constant](const auto& /*results*/) {
            certifier::Array array{shape};
            for (std::size_t i = 0; i < constant.array.size(); ++i)
              array.data.push_back(constant[i]);
            return array;
          },
          type};
}

}  // namespace wai::importer
