#include "certifier/buffer.hpp"

#include <sys/mman.h>

#include <new>

namespace wai::certifier {

Buffer::Buffer(std::size_t size) {
  constexpr std::size_t huge_page = std::size_t{2} << 20U;
  const bool huge = size >= 2 * huge_page;
  void* memory = nullptr;
  if (posix_memalign(&memory, huge ? huge_page : alignof(std::max_align_t), size) != 0) {
    throw std::bad_alloc();
  }
  data_.reset(static_cast<std::uint8_t*>(memory));
#ifdef MADV_HUGEPAGE
  if (huge) madvise(memory, size, MADV_HUGEPAGE);
#endif
}

}  // namespace wai::certifier
