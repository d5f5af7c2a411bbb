#include "certifier/system/platform.hpp"

#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>

#ifdef __GLIBC__
#include <malloc.h>
#endif

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <future>
#include <thread>
#include <vector>

#include "certifier/bytes/sha256.hpp"

namespace wai::certifier {
namespace {

// A container or `taskset` may allow far fewer than the machine has.
std::size_t usable_cores() {
#ifdef CPU_COUNT
  if (cpu_set_t cores; sched_getaffinity(0, sizeof cores, &cores) == 0) {
    return static_cast<std::size_t>(CPU_COUNT(&cores));
  }
#endif
  return std::thread::hardware_concurrency();
}

}  // namespace

void for_each_in_parallel(std::size_t count, const std::function<void(std::size_t)>& work) {
  std::atomic<std::size_t> next = 0;
  const auto take_work = [&] {
    try {
      for (std::size_t position = next++; position < count; position = next++) work(position);
    } catch (...) {
      next = count;
      throw;
    }
  };
  std::vector<std::future<void>> others;
  for (std::size_t i = 1, threads = std::min(count, usable_cores()); i < threads; ++i) {
    // Where no thread can be had, the call is deferred and finds nothing left to do.
    others.push_back(std::async(std::launch::async | std::launch::deferred, take_work));
  }
  take_work();
  for (std::future<void>& other : others) other.get();
}

std::optional<std::string> environment(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets one
  return value == nullptr ? std::nullopt : std::optional<std::string>(value);
}

std::pair<std::int64_t, std::int64_t> modification_time(const struct stat& status) {
#ifdef __APPLE__
  return {status.st_mtimespec.tv_sec, status.st_mtimespec.tv_nsec};
#else
  return {status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
#endif
}

void* allocate(std::size_t size) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t huge_page = std::size_t{2} << 20U;
  if (void* memory = nullptr;
      size >= 2 * huge_page && posix_memalign(&memory, huge_page, size) == 0) {
    madvise(memory, size, MADV_HUGEPAGE);
    return memory;
  }
#endif
  return std::malloc(std::max<std::size_t>(size, 1));
}

void keep_freed_memory() {
#ifdef __GLIBC__
  constexpr int most_block = 32 << 20;
  mallopt(M_MMAP_THRESHOLD, most_block);
  mallopt(M_TRIM_THRESHOLD, 4 * most_block);
#endif
}

// glibc reserves 64 MiB of heap and 8 MiB of stack for each thread. That costs nothing, unless
// `ulimit -v` counts it: with 32 threads, a check that fits 200 MB would need 1 GB.
void prepare_for_memory_limit() {
#ifdef __GLIBC__
  constexpr std::size_t stack_bytes = std::size_t{2} << 20U;
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return;
  mallopt(M_ARENA_MAX, 2);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_bytes);
  pthread_setattr_default_np(&attributes);
  pthread_attr_destroy(&attributes);
  // OpenSSL crashes if memory runs out while it sets itself up, so it does that first.
  sha256(Bytes());
#endif
}

}  // namespace wai::certifier
