// Each entropy decoder gives back what an encoder of this test's own has encoded.
#include <doctest/doctest.h>

#include <numeric>
#include <set>

#include "certifier/stage/mans.hpp"
#include "certifier/stage/rans64.hpp"
#include "tests/support/random.hpp"

namespace wai::test {
namespace {

using stage::Integers;
using stage::RansModes;
using stage::StageCode;
using stage::StageRefusal;
using Symbols = std::vector<std::int64_t>;

// One narrowing of the state: `width` of 2^`bits` values, from `start`.
struct RansStep {
  std::uint64_t start;
  std::uint64_t width;
  std::uint32_t bits;
};

void add_steps(const stage::RansTable& table, std::int64_t symbol, std::vector<RansStep>& steps) {
  const std::int64_t value = symbol - static_cast<std::int64_t>(table.offset);
  const std::int64_t escape = std::ssize(table.cdf) - 2;
  const std::int64_t index = value >= 0 && value < escape ? value : escape;
  const auto start = static_cast<std::uint64_t>(table.cdf[index]);
  steps.push_back({start, static_cast<std::uint64_t>(table.cdf[index + 1]) - start, 16});
  if (index != escape) return;
  std::uint64_t rest = value < 0 ? -2 * value - 1 : 2 * (value - escape);
  steps.push_back({(std::bit_width(rest) + 3) / 4U, 1, 4});
  for (; rest != 0; rest /= 16) steps.push_back({rest % 16, 1, 4});
}

std::vector<std::uint8_t> rans_stream(std::vector<RansStep> steps) {
  std::vector<std::uint8_t> backwards;
  std::uint64_t state = std::uint64_t{1} << 31U;
  const auto put = [&](int bytes) {
    while (bytes-- > 0) backwards.push_back(static_cast<std::uint8_t>(state >> (8 * bytes)));
  };
  std::ranges::reverse(steps);
  for (const auto [start, width, bits] : steps) {
    if (state >= width << (63 - bits)) {
      put(4);
      state >>= 32U;
    }
    state = (state / width << bits) + state % width + start;
  }
  put(8);
  return {backwards.rbegin(), backwards.rend()};
}

stage::RansTable random_table(Random& random) {
  std::set<std::int64_t> edges{0, 65536, random.in({1, 65535})};
  for (int more = random.pick({0, 3, 40, 2000}); more > 0; --more)
    edges.insert(random.in({1, 65535}));
  return {{edges.begin(), edges.end()}, random.edge({20})};
}

// One of a table's 256 slots.
struct Slot {
  std::int64_t symbol;
  std::uint32_t number;
};

using Table = std::vector<Slot>;
using BitString = std::vector<bool>;

void put(BitString& bits, std::uint32_t value, std::uint32_t count) {
  while (count-- > 0) bits.push_back((value >> count) % 2 != 0);
}

// A position to encode. It has no table if it is masked.
struct Coded {
  Table table{};
  std::int64_t in_table = 0;
  BitString escape{};
  BitString step{};
};

// From the state after the step to the one before it.
void encode_step(Coded& coded, std::uint32_t& state) {
  for (std::uint32_t bits = 0; bits <= 8; ++bits) {
    for (std::uint32_t slot = 0; slot < 256; ++slot) {
      if (coded.table[slot].symbol != coded.in_table ||
          coded.table[slot].number != (state + 256) >> bits)
        continue;
      put(coded.step, state, bits);
      state = slot;
      return;
    }
  }
  FAIL("no slot leads to the state");
}

std::vector<std::uint8_t> mans_memory(std::vector<std::vector<Coded>> spans, Random& random) {
  std::array states{random.between(0, 255), random.between(0, 255)};
  for (auto span = spans.rbegin(); span != spans.rend(); ++span) {
    for (std::size_t i = span->size(); i-- > 0;) {
      if (!span->at(i).table.empty()) encode_step(span->at(i), states.at(i % 2));
    }
  }
  BitString bits{true};
  for (const std::uint32_t state : states) put(bits, state, 8);
  for (const std::vector<Coded>& span : spans) {
    for (std::size_t first = 0, count = 0; first < span.size(); first += count) {
      count = span.size() - first >= 4 ? 4 : 1;
      for (const auto part : {&Coded::step, &Coded::escape}) {
        for (std::size_t i = first; i < first + count; ++i) append(bits, span[i].*part);
      }
    }
  }
  std::vector<std::uint8_t> memory((bits.size() + 7) / 8);
  for (std::size_t i = 0; i < bits.size(); ++i)
    memory[i / 8] |= static_cast<std::uint8_t>(int{bits[bits.size() - 1 - i]} << (i % 8));
  return memory;
}

// The running sums of `count` shares of `total`.
Integers random_sums(Random& random, std::size_t count, std::int64_t total) {
  Integers sums{total};
  while (sums.size() < count)
    sums.push_back(random.one_in(3) ? sums.back() : random.in({0, total}));
  std::ranges::sort(sums);
  return sums;
}

Table sgm_table(const Integers& pmf) {
  Table table(256);
  std::uint32_t before = 0;
  for (std::int64_t k = 0; k < std::ssize(pmf); ++k) {
    auto number = static_cast<std::uint32_t>(pmf[k]);
    const std::uint32_t after = before + number;
    const std::int64_t symbol = k % 2 == 0 ? k / 2 : -(k + 1) / 2;
    for (auto slot = (before + 1) / 2; slot < (after + 1) / 2; ++slot)
      table[slot] = {symbol, number++};
    for (auto slot = before / 2; slot < after / 2; ++slot) table[128 + slot] = {symbol, number++};
    before = after;
  }
  return table;
}

Table factorised_table(const Integers& row) {
  Table table;
  for (std::int64_t symbol = 0; symbol < 63; ++symbol) {
    auto number = static_cast<std::uint32_t>(row[symbol] - table.size());
    while (table.size() < row[symbol]) table.push_back({symbol, number++});
  }
  table.push_back({63, 1});
  return table;
}

void no_limit(UInt128 /*count*/) {}

}  // namespace

TEST_CASE("rans64 gives back the symbols that were encoded, in every mode") {
  Random random(1);
  for (int round = 0; round < 300; ++round) {
    CAPTURE(round);
    const std::vector tables{random_table(random), random_table(random)};
    Integers reads;
    Symbols symbols;
    std::vector<RansStep> steps;
    for (std::uint32_t left = random.between(0, 60); left > 0; --left) {
      const stage::RansTable& table = tables[reads.emplace_back(random.between(0, 1))];
      symbols.push_back(
          static_cast<std::int64_t>(table.offset) +
          (random.one_in(3) ? random.edge({31}) : random.in({0, std::ssize(table.cdf)})));
      add_steps(table, symbols.back(), steps);
    }
    std::vector<std::uint8_t> stream = rans_stream(steps);
    const auto decoded = [&](RansModes::End end, std::optional<stage::Clamp> strict = {}) {
      return rans64_decode(stream, tables, reads, {RansModes::Tables::t4097, end, strict});
    };
    const stage::OrRefusal<Symbols> expected = symbols;
    for (const auto end : {RansModes::End::canonical, RansModes::End::lenient}) {
      CHECK(decoded(end) == expected);
      CHECK(decoded(end, stage::Clamp{INT32_MIN, INT32_MAX}) == expected);
    }
    stream.resize(stream.size() + 4);
    CHECK(decoded(RansModes::End::lenient) == expected);
    CHECK(std::get<StageRefusal>(decoded(RansModes::End::canonical)) ==
          StageRefusal{StageCode::stream_noncanonical, std::ssize(symbols)});
    stream.resize(stream.size() - 8);
    CHECK(std::get<StageRefusal>(decoded(RansModes::End::canonical)).code ==
          StageCode::stream_exhausted);
  }
}

TEST_CASE("mans in the mode sgm gives back the symbols that were encoded") {
  Random random(2);
  for (int round = 0; round < 200; ++round) {
    CAPTURE(round);
    stage::SgmModel model;
    const std::size_t entries = random.pick({1, 2, 7, 64});
    for (int row = 0; row < 3; ++row) {
      Integers& pmf = model.pmf.emplace_back(random_sums(random, entries, 256));
      std::adjacent_difference(pmf.begin(), pmf.end(), pmf.begin());
      model.bounds.push_back(random.between(0, 4));
    }
    stage::SpanSymbols symbols(random.between(0, 3));
    std::vector<std::vector<Coded>> spans;
    for (std::vector<std::int16_t>& wanted : symbols) {
      auto& [mask, sigma] = model.spans.emplace_back();
      spans.emplace_back(random.between(0, 30));
      for (Coded& coded : spans.back()) {
        const auto row = static_cast<std::size_t>(sigma.emplace_back(random.between(0, 2)));
        mask.push_back(!random.one_in(5));
        wanted.push_back(0);
        if (!mask.back()) continue;
        coded.table = sgm_table(model.pmf[row]);
        coded.in_table = coded.table[random.between(0, 255)].symbol;
        wanted.back() = static_cast<std::int16_t>(coded.in_table);
        if (coded.in_table != -model.bounds[row]) continue;
        const std::uint32_t excess = random.between(0, random.pick({3, 30000}));
        const bool is_negative = random.one_in(2);
        put(coded.escape, excess < 4 ? 1 : 0, 1);
        put(coded.escape, 2 * excess + (is_negative ? 1 : 0), excess < 4 ? 3 : 16);
        wanted.back() =
            static_cast<std::int16_t>((excess + model.bounds[row]) * (is_negative ? -1 : 1));
      }
    }
    CHECK(std::get<stage::SpanSymbols>(mans_decode(mans_memory(spans, random), model)) == symbols);
  }
}

TEST_CASE("mans in the factorised mode gives back the symbols that were encoded") {
  Random random(3);
  for (int round = 0; round < 200; ++round) {
    CAPTURE(round);
    stage::FactorisedModel model;
    stage::SpanSymbols symbols(random.between(0, 3));
    std::vector<std::vector<Coded>> spans;
    for (std::vector<std::int16_t>& wanted : symbols) {
      Integers row = random_sums(random, random.pick({1, 2, 63}), 255);
      row.resize(63, 255);
      const Table table = factorised_table(model.rows.emplace_back(row));
      spans.emplace_back(random.between(0, 30), Coded{table});
      model.lengths.push_back(spans.back().size());
      for (Coded& coded : spans.back()) {
        coded.in_table = random.one_in(5) ? 63 : table[random.between(0, 255)].symbol;
        wanted.push_back(
            static_cast<std::int16_t>(coded.in_table == 63 ? random.in({0, 63}) : coded.in_table));
        if (coded.in_table == 63) put(coded.escape, wanted.back(), 6);
      }
    }
    CHECK(std::get<stage::SpanSymbols>(mans_decode(mans_memory(spans, random), model, no_limit)) ==
          symbols);
  }
}

}  // namespace wai::test
