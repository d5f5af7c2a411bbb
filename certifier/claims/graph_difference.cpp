// The reader names each field that it reads, so this needs no list of WHG1's fields.
#include <fmt/format.h>

#include "certifier/claims/claims.hpp"

namespace wai::certifier {
namespace {

using whg1::Field;

struct Difference {
  std::string record;
  std::string field;
  std::string lowered;
  std::string committed;
  std::size_t offset = 0;
};

std::string element_of(const whg1::IntArray& values, std::size_t index, const Field& field) {
  if (field.name_of_code) return std::string(field.name_of_code(values.bytes()[index]));
  if (field.type != Field::Type::unsigned_number) return std::to_string(values[index]);
  const std::size_t unused_bits = 64 - 8 * size_of(values.width());
  return std::to_string(static_cast<std::uint64_t>(values[index]) << unused_bits >> unused_bits);
}

// Compares the lowered graph's fields from `start` on with `committed`, which lies at the same
// place of the other graph. Up to the first difference, both have the same layout.
std::optional<Difference> first_from(const whg1::Pieces& lowered, std::size_t start,
                                     Bytes committed) {
  std::optional<Difference> found;
  bool is_settled = false;
  whg1::read_graph(lowered, [&](const whg1::Cursor& cursor, const Field& field) {
    const Bytes ours = field.values.bytes();
    if (is_settled || field.offset < start || field.offset - start + ours.size() > committed.size())
      return;
    const whg1::IntArray theirs(committed.subspan(field.offset - start, ours.size()),
                                field.values.width());
    const auto differing = std::ranges::mismatch(ours, theirs.bytes()).in1;
    if (differing == ours.end() || (found && found->record != cursor.record())) return;
    const std::size_t index =
        static_cast<std::size_t>(differing - ours.begin()) / size_of(theirs.width());
    const std::string_view name = field.name;
    found = {cursor.record(),
             field.type == Field::Type::array
                 ? fmt::format("{}[{}]", name.substr(name.starts_with("the ") ? 4 : 0), index)
                 : std::string(name),
             element_of(field.values, index, field), element_of(theirs, index, field),
             field.offset};
    // A later field of the node tells why its length differs.
    is_settled = field.name != whg1::parameter_length_field;
  });
  return found;
}

}  // namespace

void add_first_difference(const whg1::Pieces& lowered, Bytes committed, report::Finding& finding) {
  const whg1::Graph ours = whg1::read_graph(lowered);
  const std::size_t their_start = whg1::read_graph(whg1::Pieces(committed)).nodes.front().offset;
  std::optional<Difference> found =
      first_from(lowered, ours.nodes.front().offset, committed.subspan(their_start));
  if (!found) found = first_from(lowered, 0, committed);
  if (!found) return;

  finding.message += fmt::format("; at {}, {} is {} in the committed graph, but the model gives {}",
                                 found->record, found->field, found->committed, found->lowered);
  const auto after = std::ranges::upper_bound(ours.nodes, found->offset, {}, &whg1::Node::offset);
  if (after != ours.nodes.begin())
    finding.node = NodeId{static_cast<std::uint32_t>(after - ours.nodes.begin() - 1)};
  finding.key = found->field;
  finding.expected = found->lowered;
  finding.actual = found->committed;
}

}  // namespace wai::certifier
