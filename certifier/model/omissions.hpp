// What a command says of the operators of a foreign model that are not in its graph.
#pragma once

#include "certifier/set/foreign.hpp"
#include "report/report.hpp"

namespace wai::certifier {

// The types of the cuts that the user accepts.
using LeftOutTypes = std::vector<std::string>;

// One for each type of cut and each reason. It holds if that type is left out, and is undetermined
// otherwise.
std::vector<report::Finding> judge_cuts(const Omissions& omissions, const LeftOutTypes& left_out,
                                        const std::string& file);

// "--leave-out A --leave-out B" for the cuts that are not left out yet; empty if there is none.
std::string flags_to_leave_out(const Omissions& omissions, const LeftOutTypes& left_out);

// "A, B", the types of the cuts.
std::string cut_types(const Omissions& omissions);
// The same of the float ends and the tail.
std::string end_types(const Omissions& omissions);

// The ends, the tails and the rest of the file.
std::vector<std::string> omission_notes(const Omissions& omissions);
// One for each type that is left out and cuts nothing.
std::vector<std::string> idle_type_notes(const Omissions& omissions, const LeftOutTypes& left_out);

constexpr std::string_view omissions_title = "Operators outside the graph";

}  // namespace wai::certifier
