#include "certifier/model/omissions.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "certifier/lower/lower.hpp"
#include "report/printable.hpp"

namespace wai::certifier {
namespace {

// In the order in which they first run.
std::vector<std::string> types_of(const Omissions& omissions, Omitted::Kind kind) {
  std::set<std::string_view> seen;
  std::vector<std::string> types;
  for (const Omitted& one : omissions.operators) {
    if (one.kind == kind && seen.insert(one.op->type).second) types.push_back(one.op->type);
  }
  return types;
}

}  // namespace

std::vector<report::Finding> judge_cuts(const Omissions& omissions, const LeftOutTypes& left_out,
                                        const std::string& file) {
  std::vector<std::vector<const Omitted*>> groups;
  std::map<std::pair<std::string_view, std::string_view>, std::size_t> positions;
  for (const Omitted& one : omissions.operators) {
    if (one.kind != Omitted::Kind::cut) continue;
    const std::size_t position =
        positions.try_emplace({one.op->type, one.reason}, groups.size()).first->second;
    if (position == groups.size()) groups.emplace_back();
    groups[position].push_back(&one);
  }
  std::vector<report::Finding> findings;
  for (const std::vector<const Omitted*>& group : groups) {
    const auto& [kind, op, reason] = *group.front();
    const bool is_left_out = std::ranges::count(left_out, op->type) != 0;
    findings.push_back(
        {.rule = not_imported_rule,
         .outcome = is_left_out ? report::Outcome::holds : report::Outcome::undetermined,
         .file = file,
         .message = fmt::format(
             "{} is {}{}, because {}. Nothing is known of its own arithmetic; the operators after "
             "it are judged for anything that it may give",
             op->words(), is_left_out ? "left out" : "not imported",
             group.size() == 1 ? ""
                               : fmt::format(", like {} of its type",
                                             report::counted(group.size() - 1, "more operator")),
             reason),
         .remedy =
             is_left_out ? "" : "To accept that, add --leave-out " + report::shell_word(op->type),
         .origin = op,
         .is_condition = is_left_out});
  }
  return findings;
}

std::string flags_to_leave_out(const Omissions& omissions, const LeftOutTypes& left_out) {
  std::string flags;
  for (const std::string& type : types_of(omissions, Omitted::Kind::cut)) {
    if (std::ranges::count(left_out, type) == 0)
      flags += (flags.empty() ? "--leave-out " : " --leave-out ") + report::shell_word(type);
  }
  return flags;
}

std::string cut_types(const Omissions& omissions) {
  return fmt::to_string(fmt::join(types_of(omissions, Omitted::Kind::cut), ", "));
}

std::string end_types(const Omissions& omissions) {
  std::vector<std::string> types = types_of(omissions, Omitted::Kind::end);
  for (const std::string& type : types_of(omissions, Omitted::Kind::tail)) {
    if (std::ranges::count(types, type) == 0) types.push_back(type);
  }
  return fmt::to_string(fmt::join(types, ", "));
}

std::vector<std::string> omission_notes(const Omissions& omissions) {
  std::vector<std::string> notes;
  if (const auto ends = types_of(omissions, Omitted::Kind::end); !ends.empty()) {
    notes.push_back(
        fmt::format("Converting from or to float at the model's ends ({}) is not judged; the "
                    "integer tensor takes the float one's place.",
                    fmt::join(ends, ", ")));
  }
  if (const auto tails = types_of(omissions, Omitted::Kind::tail); !tails.empty()) {
    notes.push_back(
        fmt::format("The model's tail ({}) is not judged; the graph ends with what the tail reads.",
                    fmt::join(tails, ", ")));
  }
  append(notes, omissions.notes);
  return notes;
}

std::vector<std::string> idle_type_notes(const Omissions& omissions, const LeftOutTypes& left_out) {
  const std::vector<std::string> cut = types_of(omissions, Omitted::Kind::cut);
  std::vector<std::string> notes;
  for (const std::string& type : left_out) {
    if (std::ranges::count(cut, type) == 0)
      notes.push_back(
          fmt::format("--leave-out {} changes nothing, because no operator of that type is cut.",
                      report::shortened(type)));
  }
  return notes;
}

}  // namespace wai::certifier
