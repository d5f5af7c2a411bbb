#include "certifier/check/parallel.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>
#include <vector>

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

}  // namespace wai::certifier
