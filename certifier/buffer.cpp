#include "certifier/buffer.hpp"

#include <sys/mman.h>

#include <new>

namespace wai::certifier {
namespace {

constexpr std::size_t huge_page = std::size_t{2} << 20U;
constexpr std::size_t least_huge = 2 * huge_page;

}  // namespace

void advise_huge_pages([[maybe_unused]] void* memory, [[maybe_unused]] std::size_t size) {
#ifdef MADV_HUGEPAGE
  if (size >= least_huge && std::align(huge_page, huge_page, memory, size) != nullptr) {
    madvise(memory, size, MADV_HUGEPAGE);
  }
#endif
}

Buffer::Buffer(std::size_t size) {
  const std::size_t alignment = size >= least_huge ? huge_page : alignof(std::max_align_t);
  void* memory = nullptr;
  if (posix_memalign(&memory, alignment, size) != 0) throw std::bad_alloc();
  data_.reset(static_cast<std::uint8_t*>(memory));
  advise_huge_pages(memory, size);
}

}  // namespace wai::certifier
