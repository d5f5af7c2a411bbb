// This program's limits on its inputs. docs/limits.md states them.
#pragma once

#include <cstddef>

namespace wai::certifier::limits {

constexpr std::size_t file_bytes = std::size_t{4} << 30U;
constexpr std::size_t json_bytes = std::size_t{2} << 30U;
constexpr std::size_t json_depth = 512;
constexpr std::size_t members = 65536;
constexpr std::size_t layers = 1'000'000;
// Of certificate text, for the roles whose file an earlier role has too.
constexpr std::size_t repeated_bytes = std::size_t{64} << 20U;

}  // namespace wai::certifier::limits
