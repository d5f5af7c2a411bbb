#include "certifier/stage/rans64.hpp"

#include <boost/endian/conversion.hpp>

namespace wai::stage {
namespace {

constexpr std::uint64_t least_state = std::uint64_t{1} << 31U;
constexpr std::uint64_t cdf_total = 65536;
constexpr std::uint32_t most_nibbles = 8;

bool is_valid(const RansTable& table, RansModes::Tables kind) {
  const Range lengths = kind == RansModes::Tables::t4097 ? Range{3, 4097} : Range{2, 65537};
  const Integers& cdf = table.cdf;
  return any_int32.holds(table.offset) && lengths.holds(cdf.size()) && cdf.front() == 0 &&
         cdf.back() == cdf_total &&
         std::ranges::adjacent_find(cdf, std::greater_equal()) == cdf.end();
}

bool are_valid(std::span<const RansTable> tables, const Integers& reads, const RansModes& modes) {
  const std::optional<Clamp>& range = modes.strict;
  if (range &&
      (range->lo > range->hi || !any_int32.holds(range->lo) || !any_int32.holds(range->hi)))
    return false;
  return std::ranges::all_of(reads, [&](Int128 k) { return k >= 0 && k < std::ssize(tables); }) &&
         std::ranges::all_of(tables, [&](const auto& one) { return is_valid(one, modes.tables); });
}

class RansState {
 public:
  // The stream has whole words, and at least two.
  explicit RansState(Bytes stream)
      : state_(boost::endian::load_little_u64(stream.data())), unread_(stream.subspan(8)) {}

  // It has wanted a word when none was left.
  bool is_dry() const { return is_dry_; }
  bool is_at_canonical_end() const { return state_ == least_state && unread_.empty(); }

  std::int64_t take_interval(const Integers& cdf) {
    const std::uint64_t slot = state_ % cdf_total;
    const auto end = std::ranges::upper_bound(cdf, Int128{slot});
    const auto start = static_cast<std::uint64_t>(end[-1]);
    refill((static_cast<std::uint64_t>(*end) - start) * (state_ / cdf_total) + slot - start);
    return end - cdf.begin() - 1;
  }

  std::uint32_t take_nibble() {
    const auto nibble = static_cast<std::uint32_t>(state_ % 16);
    refill(state_ / 16);
    return nibble;
  }

 private:
  void refill(std::uint64_t state) {
    state_ = state;
    if (state >= least_state) return;
    is_dry_ = unread_.empty();
    if (is_dry_) return;
    state_ = state << 32U | boost::endian::load_little_u32(unread_.data());
    unread_ = unread_.subspan(4);
  }

  std::uint64_t state_;
  Bytes unread_;
  bool is_dry_ = false;
};

std::uint32_t take_lenient_count(RansState& state) {
  std::uint32_t last = state.take_nibble();
  const std::uint32_t count = std::min(last, most_nibbles);
  // Further nibbles only add to a count that is at its cap already.
  for (std::uint32_t more = 0; last == 15 && more < most_nibbles && !state.is_dry(); ++more)
    last = state.take_nibble();
  return count;
}

struct RansValue {
  std::int64_t value;
  bool is_canonical;
};

RansValue take_value(RansState& state, const Integers& cdf, const RansModes& modes) {
  const std::int64_t escape = std::ssize(cdf) - 2;
  if (const std::int64_t index = state.take_interval(cdf); index < escape) return {index, true};
  const std::uint32_t count = modes.strict ? state.take_nibble() : take_lenient_count(state);
  if (count > most_nibbles) return {escape, false};
  std::int64_t coded = 0;
  for (std::uint32_t i = 0; i < count; ++i) coded |= std::int64_t{state.take_nibble()} << (4 * i);
  return {coded % 2 == 1 ? -(coded / 2) - 1 : coded / 2 + escape,
          count == 0 || coded >> (4 * (count - 1)) != 0};
}

}  // namespace

OrRefusal<std::vector<std::int64_t>> rans64_decode(Bytes stream, std::span<const RansTable> tables,
                                                   const Integers& reads, const RansModes& modes) {
  using enum StageCode;
  if (!are_valid(tables, reads, modes)) return bad_parameters;
  std::vector<std::int64_t> symbols;
  const auto refusal = [&](StageCode code) { return StageRefusal{code, std::ssize(symbols)}; };
  if (stream.size() < 8 || stream.size() % 4 != 0) return refusal(stream_exhausted);

  const bool has_canonical_end = modes.end == RansModes::End::canonical;
  RansState state(stream);
  for (const Int128 read : reads) {
    const RansTable& table = tables[static_cast<std::size_t>(read)];
    const auto [value, is_canonical] = take_value(state, table.cdf, modes);
    const std::int64_t symbol = value + static_cast<std::int64_t>(table.offset);
    if (has_canonical_end && state.is_dry()) return refusal(stream_exhausted);
    if (modes.strict && !is_canonical) return refusal(stream_noncanonical);
    if (modes.strict && (symbol < modes.strict->lo || symbol > modes.strict->hi))
      return refusal(field_range);
    symbols.push_back(std::clamp(symbol, any_int32.lo, any_int32.hi));
  }
  if (has_canonical_end && !state.is_at_canonical_end()) return refusal(stream_noncanonical);
  if (state.is_dry()) return refusal(stream_exhausted);
  return symbols;
}

}  // namespace wai::stage
