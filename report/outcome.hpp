#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <string_view>

namespace wai::report {

// It has no default, so nothing can hold because someone forgot to say otherwise.
class Outcome {
 public:
  // From the best to the worst.
  enum Kind : std::uint8_t { holds, undetermined, fails, error };

  constexpr Outcome(Kind kind) : kind_(kind) {}  // NOLINT(google-explicit-constructor)

  auto operator<=>(const Outcome&) const = default;

  // The one of the four that goes with this outcome.
  template <class T>
  constexpr T choose(T if_holds, T if_undetermined, T if_fails, T if_error) const {
    return std::array{if_holds, if_undetermined, if_fails, if_error}.at(kind_);
  }

 private:
  Kind kind_;
};

inline std::string_view name_of(Outcome outcome) {
  return outcome.choose<std::string_view>("holds", "undetermined", "fails", "error");
}

inline int exit_status(Outcome outcome) { return outcome.choose(0, 3, 1, 2); }

}  // namespace wai::report
