#include "certifier/json/places.hpp"

namespace wai::json {

Places::Places(std::string_view text, const Tape& tape)
    : text_(text), parents_(tape.entries.size()) {
  for (std::uint32_t parent = 0; parent < parents_.size(); ++parent) {
    const std::uint32_t end = tape.entries[parent].after;
    for (std::uint32_t child = parent + 1; child < end; child = tape.entries[child].after) {
      parents_[child] = parent;
    }
  }
  Position position;
  for (std::size_t offset = 0; offset <= text.size(); offset += stride) {
    at_each_stride_.push_back(position);
    position = position.after(text.substr(offset, stride));
  }
}

Position Places::position_at(std::size_t offset) const {
  const std::size_t rest = offset % stride;
  return at_each_stride_.at(offset / stride).after(text_.substr(offset - rest, rest));
}

}  // namespace wai::json
