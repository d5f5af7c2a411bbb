#include "certifier/repeats.hpp"

#include <fmt/core.h>

#include "certifier/limits.hpp"

namespace wai::certifier {
namespace {

void check_repeats(std::span<const Role> roles, std::size_t limit) {
  std::map<SharedBlob, std::size_t> uses;
  std::size_t repeated = 0;
  for (const Role& role : roles) {
    if (role.verbatim && ++uses[role.verbatim] > limits::free_uses) repeated += role.bytes.size();
    if (repeated <= limit) continue;
    throw Refusal(fmt::format("so many roles name this file that their graphs pass this program's "
                              "limit of {} MiB of repeats; name the file itself as the model",
                              limit >> 20U))
        .in_file(role.file);
  }
}

}  // namespace

void check_repeats_to_write(std::span<const Role> roles) {
  check_repeats(roles, limits::repeated_bytes_written);
}

void check_repeats_to_analyse(std::span<const Role> roles) {
  check_repeats(roles, limits::repeated_bytes_analysed);
}

}  // namespace wai::certifier
