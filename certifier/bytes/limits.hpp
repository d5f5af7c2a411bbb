// This program's limits on its inputs. docs/limits.md states them.
#pragma once

#include <cstddef>

namespace wai::certifier::limits {

constexpr std::size_t file_bytes = std::size_t{4} << 30U;
constexpr std::size_t json_bytes = std::size_t{2} << 30U;
constexpr std::size_t json_depth = 512;
constexpr std::size_t members = 65536;
// Of a path, a member's name or a set's name. Linux opens no longer path.
constexpr std::size_t name_bytes = 4095;
constexpr std::size_t layers = 500'000;
// Of the graph that a foreign file is imported as: so many bytes, and so many for each of the
// file's.
constexpr std::size_t imported_bytes = std::size_t{256} << 20U;
constexpr std::size_t imported_per_byte = 4;
constexpr std::size_t foreign_axes = 16;
// Of a mans_decode vector, for each byte of its line. A table that reads any bit gives at most 256
// symbols for it, and a byte of hex is four bits.
constexpr std::size_t symbols_per_byte = 1024;
// Of certificate text, for the roles whose file an earlier role has too.
constexpr std::size_t repeated_bytes = std::size_t{64} << 20U;
// Of graph bytes, for the roles past the first `free_uses` that name one file.
constexpr std::size_t free_uses = 4;
constexpr std::size_t repeated_bytes_written = std::size_t{1} << 30U;
constexpr std::size_t repeated_bytes_analysed = std::size_t{16} << 20U;

}  // namespace wai::certifier::limits
