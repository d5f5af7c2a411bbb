#include <fmt/core.h>

#include "certifier/lower/lowerings.hpp"
#include "report/printable.hpp"

namespace wai::certifier {

std::vector<Role> lower_whg1(const Set& set) {
  constexpr std::string_view suffix = ".whg1";
  if (set.members.empty())
    throw Refusal(Code::model_mismatch, "", "whg1/1 needs at least one member");
  std::vector<Role> roles;
  for (const auto& [name, member] : set.members) {
    if (name.size() <= suffix.size() || !name.ends_with(suffix)) {
      throw Refusal(
          Code::model_mismatch, "",
          fmt::format("the member \"{}\" is not named <role>.whg1", report::shortened(name)));
    }
    const auto whole = [](const Member& graph) { return whg1::Pieces(graph.blob->bytes()); };
    roles.push_back(
        role_from(name.substr(0, name.size() - suffix.size()), member, read_member(member, whole)));
    roles.back().verbatim = member.blob;
  }
  return roles;
}

}  // namespace wai::certifier
