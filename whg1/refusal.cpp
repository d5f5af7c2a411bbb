#include "whg1/refusal.hpp"

#include <array>
#include <utility>

namespace wai {

std::string_view name_of(Code code) {
  constexpr std::array<std::string_view, 4> names{"model_mismatch", "too_large",
                                                  "geometry_mismatch", "field_range"};
  return names.at(static_cast<std::size_t>(code));
}

Refusal::Refusal(std::optional<Code> code, std::string place, std::string reason)
    : code_(code), place_(std::move(place)), reason_(std::move(reason)) {}

Refusal::Refusal(std::string reason) : reason_(std::move(reason)) {}

Refusal Refusal::in_file(std::string_view file) const {
  Refusal named = *this;
  if (file_.empty()) named.file_ = file;
  return named;
}

Refusal Refusal::within(std::string_view outer_place) const {
  Refusal placed = *this;
  placed.place_ = std::string(outer_place) + (place_.empty() ? "" : ", ") + place_;
  return placed;
}

Refusal Refusal::with_code(Code code) const {
  Refusal coded = *this;
  coded.code_ = code;
  return coded;
}

std::string Refusal::detail() const {
  std::string text;
  if (code_) text += std::string(name_of(*code_)) + ": ";
  if (!place_.empty()) text += place_ + ": ";
  return text + reason_;
}

std::string Refusal::message() const { return file_.empty() ? detail() : file_ + ": " + detail(); }

}  // namespace wai
