// How long an analysis may go on, and on how many cores. The clock stays with the caller.
#pragma once

#include <cstddef>
#include <functional>
#include <string_view>

namespace wai::bounds {

struct Effort {
  // Once true, it stays true. Called from several threads.
  std::function<bool()> expired = [] { return false; };
  // Told what is being worked on.
  std::function<void(std::string_view)> progress = [](std::string_view) {};
  // Calls the task once for each index below the count, in any order and perhaps at once.
  std::function<void(std::size_t, const std::function<void(std::size_t)>&)> for_each =
      [](std::size_t count, const std::function<void(std::size_t)>& task) {
        for (std::size_t i = 0; i < count; ++i) task(i);
      };
};

}  // namespace wai::bounds
