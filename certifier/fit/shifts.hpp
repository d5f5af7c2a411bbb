// Fitting an int_synth set, which has no policies, by moving bits of shift to earlier layers.
#pragma once

#include "certifier/fit/obstacles.hpp"

namespace wai::fit {

constexpr std::string_view int_synth_member = "int_synth.json";

struct MovedShifts {
  certifier::Set set;
  std::vector<report::Change> changes{};
  // One for each move, which holds, or else one that says why no move meets the goal.
  std::vector<report::Finding> findings{};
};

MovedShifts move_shifts(const certifier::Model& model, const Goal& goal,
                        const audit::Settings& settings);

}  // namespace wai::fit
