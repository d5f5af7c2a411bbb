// The program's operator new; the library leaves that to its user. Huge pages halve the time for a
// large file (docs/performance.md), and this is the only way to get them for simdjson's index.
#include <cstdlib>
#include <new>

#include "certifier/system/platform.hpp"

void* operator new(std::size_t size) {
  void* const memory = wai::certifier::allocate(size);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }
