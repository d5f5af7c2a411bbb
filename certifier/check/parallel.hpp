#pragma once

#include <cstddef>
#include <functional>

namespace wai::certifier {

// Calls `work` once for each position below `count`, on every core that this process may use. What
// one call throws is thrown here, after the others have stopped.
void for_each_in_parallel(std::size_t count, const std::function<void(std::size_t)>& work);

}  // namespace wai::certifier
