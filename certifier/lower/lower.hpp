// lower/ turns a set into its graphs (§13). lower.cpp has the one table of lowerings; start there.
// Each row leads to the function that lowers, and to what a certificate of that lowering must look
// like whatever the set holds (fixed_nodes.hpp).
#pragma once

#include "certifier/lower/fixed_nodes.hpp"
#include "certifier/set/set.hpp"
#include "report/report.hpp"

namespace wai::certifier {

constexpr std::string_view splat_capability = "wai.splat.int_codec";

// The one graph of a foreign model has the second name if an operator is cut.
constexpr std::string_view whole_role = "main";
constexpr std::string_view partial_role = "partial";
constexpr report::Rule not_imported_rule{
    "not-imported", "Every operator of a foreign model is imported, or is left out on purpose."};

constexpr std::string_view only_sums_note =
    "Of an ONNX model we claim only its integer sums. ONNX leaves the rest to floating point, so a "
    "runtime's outputs may differ from ours.";

struct Lowering {
  struct RoleRow {
    std::string_view name;
    FixedNodes (*fixed_nodes_of)(const report::CertifiedGraph&);
  };

  std::string_view name;
  std::vector<Role> (*lower)(const Set&);  // null for a foreign format, which model/ imports
  std::vector<std::string_view> members;
  std::vector<RoleRow> roles;  // none if each member is a role, whatever it is called
  // The kind of file that is a whole set by itself, as the first member.
  std::optional<FileKind> lone_member{};
  std::optional<std::string_view> lone_capability{};  // if it needs no --capability
  std::optional<std::string_view> only_for{};         // a capability that has a row of its own
  bool has_state = false;                             // so the set needs "c"
  bool claims_only_sums = false;

  bool is_foreign() const { return lower == nullptr; }
  bool reads(std::string_view member) const;
};

std::span<const Lowering> lowerings();

// Throws a Refusal that lists the known lowerings.
const Lowering& lowering_of(std::string_view name, std::string_view capability);

// Whether it is of a foreign model that has a cut.
bool is_partial(const report::Certificate& certificate);

// Whether the format of that lowering defines no more than its sums in integers.
bool claims_only_sums(std::string_view lowering);

// The graphs of a set that is not foreign, in role order. Throws a Refusal that names the file.
std::vector<Role> lower(const Set& set);

}  // namespace wai::certifier
