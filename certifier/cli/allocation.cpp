// The program's operator new, which asks for huge pages as a Buffer does. It is the only way to
// reach simdjson's index, whose page faults take longer than filling it. The library leaves
// operator new to its user.
#include <new>

#include "certifier/buffer.hpp"

void* operator new(std::size_t size) {
  void* const memory = std::malloc(std::max<std::size_t>(size, 1));
  if (memory == nullptr) throw std::bad_alloc();
  wai::certifier::advise_huge_pages(memory, size);
  return memory;
}

void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }
