// Runs a loop with the widest vector instructions that the processor has. The loop is plain C++,
// which is inlined into one copy for each instruction set, and vectorised by the compiler.
#pragma once

#include <cstdint>

namespace wai {

// The instructions to use. Every choice gives the same result.
enum class Lanes : std::uint8_t { baseline, avx2 };

inline Lanes best_lanes() {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx2")) return Lanes::avx2;
#endif
  return Lanes::baseline;
}

#if defined(__x86_64__)
template <class Loop>
[[gnu::target("avx2"), gnu::flatten]] void run_with_avx2(const Loop& loop) {
  loop();
}
#endif

template <class Loop>
void run_with([[maybe_unused]] Lanes lanes, const Loop& loop) {
#if defined(__x86_64__)
  if (lanes == Lanes::avx2) return run_with_avx2(loop);
#endif
  loop();
}

}  // namespace wai
