// Where a value stands, for messages. It is built for a document's first message, so that each
// further one costs little however large the document is.
#pragma once

#include "certifier/json/syntax.hpp"
#include "certifier/json/tape.hpp"

namespace wai::json {

class Places {
 public:
  Places(std::string_view text, const Tape& tape);

  std::uint32_t parent_of(std::uint32_t entry) const { return parents_[entry]; }
  Position position_at(std::size_t offset) const;

 private:
  static constexpr std::size_t stride = 256;

  std::string_view text_;
  std::vector<std::uint32_t> parents_;
  std::vector<Position> at_each_stride_;
};

}  // namespace wai::json
