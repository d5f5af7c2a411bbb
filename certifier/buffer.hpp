#pragma once

#include <cstdlib>
#include <memory>

#include "whg1/types.hpp"

namespace wai::certifier {

// Asks for huge pages for a large allocation that has not been written yet.
void advise_huge_pages(void* memory, std::size_t size);

// Memory that is not cleared first, so that only what gets written costs anything. A large one asks
// for huge pages, without which page faults take longer than reading the file.
class Buffer {
 public:
  Buffer() = default;
  // Throws std::bad_alloc.
  explicit Buffer(std::size_t size);

  std::uint8_t* data() const { return data_.get(); }

 private:
  struct Free {
    void operator()(std::uint8_t* data) const { std::free(data); }
  };
  std::unique_ptr<std::uint8_t, Free> data_;
};

}  // namespace wai::certifier
