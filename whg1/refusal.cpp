#include "whg1/refusal.hpp"

#include <fmt/format.h>

#include <array>

namespace wai {

std::string_view name_of(Code code) {
  constexpr std::array<std::string_view, 4> names{"model_mismatch", "too_large",
                                                  "geometry_mismatch", "field_range"};
  return names.at(static_cast<std::size_t>(code));
}

std::string Position::words() const { return fmt::format("line {}, column {}", line, column); }

Refusal Refusal::in_file(std::string_view name) const {
  Refusal named = *this;
  if (file.empty()) named.file = name;
  return named;
}

Refusal Refusal::within(std::string_view outer_place) const {
  Refusal placed = *this;
  placed.place = std::string(outer_place) + (place.empty() ? "" : ", ") + place;
  return placed;
}

Refusal Refusal::with_code(Code standard_code) const {
  Refusal coded = *this;
  coded.code = standard_code;
  return coded;
}

Refusal Refusal::at(std::string json_pointer, std::optional<Position> in_text) const {
  Refusal placed = *this;
  placed.pointer = std::move(json_pointer);
  placed.position = in_text;
  return placed;
}

std::string Refusal::detail() const {
  std::string where = pointer;
  if (position) where += pointer.empty() ? position->words() : " (" + position->words() + ")";
  where = place + (place.empty() || where.empty() ? "" : ", ") + where;
  return (code ? std::string(name_of(*code)) + ": " : "") + where + (where.empty() ? "" : ": ") +
         reason;
}

}  // namespace wai
