// Each lowering, and what they share.
#pragma once

#include "certifier/lower/lower.hpp"

namespace wai::certifier {

std::vector<Role> lower_int_synth(const Set& set);
std::vector<Role> lower_whm1(const Set& set);
std::vector<Role> lower_wam1(const Set& set);
std::vector<Role> lower_wmb1(const Set& set);
std::vector<Role> lower_world(const Set& set);
std::vector<Role> lower_jpegai(const Set& set);

// Refuses a set that lacks the member.
const File& member_named(const Set& set, std::string_view name);

// Refuses a network past the limit before any layer is built.
void check_layer_count(std::size_t layers);

// Gives read(member), and makes any refusal a model_mismatch in that member's file.
template <class Read>
auto read_member(const File& member, const Read& read) try {
  refuse_foreign_file({member.name, member.blob});
  return read(member);
} catch (const Refusal& refusal) {
  throw refusal.with_code(Code::model_mismatch).in_file(member.name);
}

// A role that may borrow from the member's bytes.
Role role_from(std::string name, const File& member, whg1::Pieces bytes);

}  // namespace wai::certifier
