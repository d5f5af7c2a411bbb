// What differs between systems, other than files. Each function has a portable way too.
#pragma once

#include <sys/stat.h>

#include <functional>
#include <optional>
#include <string>
#include <utility>

namespace wai::certifier {

// Calls `work` once for each position below `count`, on every core that this process may use. What
// one call throws is thrown here, after the others have stopped.
void for_each_in_parallel(std::size_t count, const std::function<void(std::size_t)>& work);

// The value of an environment variable, if it is set.
std::optional<std::string> environment(const char* name);

// Seconds and nanoseconds.
std::pair<std::int64_t, std::int64_t> modification_time(const struct stat& status);

// As malloc, but a large block is made of huge pages, which take fewer faults to fill.
void* allocate(std::size_t size);

// For a command that frees and allocates large blocks by turns, which the system would clear each
// time.
void keep_freed_memory();

// For a program to call first, so that it works under `ulimit -v`.
void prepare_for_memory_limit();

}  // namespace wai::certifier
