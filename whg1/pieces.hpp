#pragma once

#include <memory>

#include "whg1/types.hpp"

namespace wai::whg1 {

// A file's bytes as a list of spans, so that a lowered graph can borrow its weights from the set.
// A file that was read from disk is one piece.
class Pieces {
 public:
  Pieces() = default;
  explicit Pieces(Bytes whole) { borrow(whole); }

  // Borrowed bytes are kept alive by the caller, or by handing their owner to keep_alive().
  void borrow(Bytes bytes);
  void keep_alive(std::shared_ptr<const void> owner) { owners_.push_back(std::move(owner)); }
  void own(std::vector<std::uint8_t> bytes);

  const std::vector<Bytes>& spans() const { return spans_; }
  std::size_t size() const { return size_; }
  bool equals(Bytes other) const;
  std::vector<std::uint8_t> joined() const;

 private:
  std::vector<Bytes> spans_;
  std::vector<std::shared_ptr<const void>> owners_;
  std::size_t size_ = 0;
};

}  // namespace wai::whg1
