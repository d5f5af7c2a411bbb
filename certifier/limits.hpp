// This program's limits on its inputs. docs/limits.md states them.
#pragma once

#include <cstddef>

namespace wai::certifier::limits {

constexpr std::size_t file_bytes = std::size_t{4} << 30U;
constexpr std::size_t json_bytes = std::size_t{2} << 30U;
constexpr std::size_t json_depth = 512;
constexpr std::size_t members = 65536;

}  // namespace wai::certifier::limits
