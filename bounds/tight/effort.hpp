// How long an analysis may go on, and on how many cores. The clock stays with the caller.
#pragma once

#include "whg1/types.hpp"

namespace wai::bounds {

struct Effort {
  // Once true, it stays true. Called from several threads.
  std::function<bool()> expired = [] { return false; };
  // Told what is being worked on.
  std::function<void(std::string_view)> progress = [](std::string_view) {};
  ForEach for_each = one_by_one;
};

}  // namespace wai::bounds
