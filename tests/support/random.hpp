#pragma once

#include "bounds/search/random_source.hpp"

namespace wai::test {

// A seeded source that gives the same numbers with every standard library.
class Random {
 public:
  explicit Random(std::uint64_t seed) : source_(seed) {}

  std::uint64_t next() { return source_.next(); }
  // Both ends included.
  std::int64_t in(Range range) { return source_.within(range); }
  std::uint32_t between(std::uint32_t lo, std::uint32_t hi) {
    return static_cast<std::uint32_t>(in({lo, hi}));
  }
  bool one_in(std::uint32_t chances) { return source_.one_in(chances); }

  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[source_.below(choices.size())];
  }

  // A value of that width: often small, often within 1 of a power of two or of the width's end.
  std::int64_t edge(Bits width = {64}) {
    const Int128 top = Int128{1} << (width.value - 1);
    const Int128 power = Int128{1} << pick<std::uint32_t>({2, 7, 15, 31, 32, 63, between(0, 63)});
    const auto fitted = [&](Int128 value) {
      return static_cast<std::int64_t>(std::clamp(value, -top, top - 1));
    };
    if (one_in(3)) return fitted(in({-3, 3}));
    if (one_in(3)) return in({fitted(-power), fitted(power)});
    const Int128 end = one_in(2) ? power : -power;
    return fitted(end + in({-1, 1}));
  }

 private:
  bounds::RandomSource source_;
};

}  // namespace wai::test
