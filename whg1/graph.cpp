#include "whg1/graph.hpp"

#include <fmt/format.h>

namespace wai::whg1 {

std::string_view name_of(Policy policy) {
  constexpr std::array<std::string_view, 3> names{"derived", "saturate", "check"};
  return names.at(static_cast<std::size_t>(policy));
}

std::string_view name_of(InputKind kind) { return kind == InputKind::data ? "data" : "state"; }

Range Graph::range_of(const Operand& operand) const {
  if (const auto* scalar = std::get_if<ScalarId>(&operand)) return scalars[*scalar];
  return {std::get<std::int64_t>(operand), std::get<std::int64_t>(operand)};
}

std::string place_of(NodeId id, const Node& node) {
  return fmt::format("node {} ({}), byte {}", id.value, name_of(node.op), node.offset);
}

std::optional<SumKeys> sum_keys_of(const Operator& op) {
  if (std::holds_alternative<Conv>(op)) return conv_keys;
  if (std::holds_alternative<ConvTranspose>(op)) return conv_transpose_keys;
  if (std::holds_alternative<Gram>(op)) return gram_keys;
  if (std::holds_alternative<Apply>(op)) return apply_keys;
  return std::nullopt;
}

}  // namespace wai::whg1
