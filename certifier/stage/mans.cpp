#include "certifier/stage/mans.hpp"

#include <boost/endian/conversion.hpp>

#include <bit>
#include <numeric>
#include <optional>

namespace wai::stage {
namespace {

constexpr std::size_t slot_count = 256;
constexpr Range byte_values{0, 255};

bool all_within(const Integers& values, Range range) {
  return std::ranges::all_of(values, [&](Int128 value) { return range.holds(value); });
}

// Thrown by the window, and never out of this file.
struct Exhausted {};

class Window {
 public:
  explicit Window(Bytes memory) : padded_(8), start_(memory.size()) {
    padded_.insert(padded_.end(), memory.begin(), memory.end());
    if (word() == 0) throw Exhausted();
    unread_ = static_cast<std::uint32_t>(std::bit_width(word())) - 1;
  }

  std::uint32_t read(std::uint32_t bits) {
    if (bits > unread_) throw Exhausted();
    unread_ -= bits;
    return static_cast<std::uint32_t>(word() >> unread_) & ((1U << bits) - 1);
  }

  void flush() {
    const std::size_t bytes = 7 - unread_ / 8;
    if (bytes > start_) throw Exhausted();
    start_ -= bytes;
    unread_ = 56 + unread_ % 8;
  }

 private:
  std::uint64_t word() const { return boost::endian::load_little_u64(&padded_[start_]); }

  std::vector<std::uint8_t> padded_;
  std::size_t start_;
  std::uint32_t unread_ = 0;
};

struct Slot {
  std::int16_t symbol = 0;
  std::uint32_t number = slot_count;  // the specification's v
};

// A mode says what a position's step and escape are, and MansDecoder gives them their order.
class Sgm {
 public:
  explicit Sgm(const SgmModel& model) : model_(model) {
    for (const Integers& row : model.pmf) {
      std::vector<std::uint32_t>& sums = sums_.emplace_back(1, 0);
      for (const Int128 count : row)
        sums.push_back(sums.back() + static_cast<std::uint32_t>(count));
    }
  }

  std::size_t spans() const { return model_.spans.size(); }
  Int128 begin_span(std::size_t span) {
    span_ = &model_.spans[span];
    return span_->mask.size();
  }

  // Slots 0 to 127 stand for the even points of the 256 that a row shares out, and the others for
  // the odd ones. So no table need be built for a row.
  std::optional<Slot> slot(std::size_t position, std::uint32_t state) const {
    if (!span_->mask[position]) return std::nullopt;
    const std::vector<std::uint32_t>& sums = sums_[sigma(position)];
    const std::uint32_t is_odd = state / 128;
    const std::uint32_t point = state % 128 * 2 + is_odd;
    const auto end = std::ranges::upper_bound(sums, point);
    const std::uint32_t start = end[-1];
    const std::uint32_t even_points = (*end + 1) / 2 - (start + 1) / 2;
    const std::ptrdiff_t entry = end - sums.begin() - 1;
    return Slot{static_cast<std::int16_t>(entry % 2 == 0 ? entry / 2 : -(entry + 1) / 2),
                *end - start + is_odd * even_points + (point - start) / 2};
  }

  void escape(std::size_t position, std::int16_t& symbol, Window& window) const {
    const Int128 bound = model_.bounds[sigma(position)];
    if (!span_->mask[position] || symbol != -bound) return;
    const std::uint32_t coded = window.read(window.read(1) == 1 ? 3 : 16);
    const Int128 magnitude = coded / 2 + bound;
    symbol = static_cast<std::int16_t>(coded % 2 == 0 ? magnitude : -magnitude);
    window.flush();
  }

 private:
  std::size_t sigma(std::size_t position) const {
    return static_cast<std::size_t>(span_->sigma[position]);
  }

  const SgmModel& model_;
  std::vector<std::vector<std::uint32_t>> sums_;  // of each row, before each entry and after all
  const SgmSpan* span_ = nullptr;
};

class Factorised {
 public:
  static constexpr std::int16_t escape_symbol = 63;

  explicit Factorised(const FactorisedModel& model) : model_(model) {
    table_.back() = {escape_symbol, 1};
  }

  std::size_t spans() const { return model_.rows.size(); }
  Int128 begin_span(std::size_t span) {
    std::int16_t symbol = 0;
    std::uint32_t start = 0;
    for (const Int128 end : model_.rows[span]) {
      const std::uint32_t count = static_cast<std::uint32_t>(end) - start;
      for (std::uint32_t i = 0; i < count; ++i) table_.at(start + i) = {symbol, count + i};
      start += count;
      ++symbol;
    }
    return model_.lengths[span];
  }

  std::optional<Slot> slot(std::size_t /*position*/, std::uint32_t state) const {
    return table_.at(state);
  }

  static void escape(std::size_t /*position*/, std::int16_t& symbol, Window& window) {
    if (symbol == escape_symbol) symbol = static_cast<std::int16_t>(window.read(6));
  }

 private:
  const FactorisedModel& model_;
  std::array<Slot, slot_count> table_;
};

template <class Mode>
class MansDecoder {
 public:
  MansDecoder(Mode mode, CheckCount check_count)
      : mode_(std::move(mode)), check_count_(std::move(check_count)) {}

  OrRefusal<SpanSymbols> decode(Bytes memory) && try {
    Window window(memory);
    for (std::uint32_t& state : states_) state = window.read(8);
    window.flush();
    for (std::size_t span = 0; span < mode_.spans(); ++span)
      decode_span(mode_.begin_span(span), spans_.emplace_back(), window);
    return std::move(spans_);
  } catch (const Exhausted&) {
    return StageRefusal{StageCode::stream_exhausted, static_cast<std::int64_t>(blamed_)};
  }

 private:
  using Symbols = std::vector<std::int16_t>;
  static constexpr bool is_sgm = std::same_as<Mode, Sgm>;

  void decode_span(Int128 length, Symbols& symbols, Window& window) {
    while (length - std::ssize(symbols) >= 4) {
      check_count_(steps_);
      for (int i = 0; i < 4; ++i) step(symbols, window);
      if (is_sgm) window.flush();
      for (const std::size_t steps_ago : {3U, 2U, 1U, 0U}) escape(steps_ago, symbols, window);
      if (!is_sgm) window.flush();
    }
    while (std::ssize(symbols) < length) {
      step(symbols, window);
      escape(0, symbols, window);
      if (is_sgm && (symbols.size() % 2 == 0 || std::ssize(symbols) == length)) window.flush();
    }
    if (!is_sgm) window.flush();
    check_count_(steps_);
  }

  void step(Symbols& symbols, Window& window) {
    blamed_ = steps_++;
    std::uint32_t& state = states_.at(symbols.size() % 2);
    const std::optional<Slot> slot = mode_.slot(symbols.size(), state);
    symbols.push_back(slot.value_or(Slot()).symbol);
    if (!slot) return;
    const std::uint32_t bits = 9 - static_cast<std::uint32_t>(std::bit_width(slot->number));
    state = ((slot->number << bits) - 256) | window.read(bits);
  }

  void escape(std::size_t steps_ago, Symbols& symbols, Window& window) {
    const std::size_t position = symbols.size() - 1 - steps_ago;
    blamed_ -= steps_ago;
    mode_.escape(position, symbols[position], window);
    blamed_ += steps_ago;
  }

  Mode mode_;
  CheckCount check_count_;
  std::array<std::uint32_t, 2> states_{};
  SpanSymbols spans_;
  std::size_t steps_ = 0;
  std::size_t blamed_ = 0;  // the position that a refusal would now be at
};

bool is_valid(const SgmModel& model) {
  const auto is_pmf = [&](const Integers& row) {
    return row.size() == model.pmf.front().size() && all_within(row, {0, slot_count}) &&
           std::reduce(row.begin(), row.end()) == slot_count;
  };
  const Range sigmas{0, std::min(std::ssize(model.pmf), std::ssize(model.bounds)) - 1};
  const auto is_span = [&](const SgmSpan& span) {
    return span.mask.size() == span.sigma.size() && all_within(span.sigma, sigmas);
  };
  return !model.pmf.empty() && std::ranges::all_of(model.pmf, is_pmf) &&
         all_within(model.bounds, byte_values) && std::ranges::all_of(model.spans, is_span);
}

bool is_valid(const FactorisedModel& model) {
  return model.rows.size() == model.lengths.size() &&
         std::ranges::all_of(model.rows, [](const Integers& row) {
           return row.size() == Factorised::escape_symbol && all_within(row, byte_values) &&
                  std::ranges::is_sorted(row);
         });
}

}  // namespace

OrRefusal<SpanSymbols> mans_decode(Bytes memory, const SgmModel& model) {
  if (!is_valid(model)) return bad_parameters;
  return MansDecoder(Sgm(model), [](UInt128 /*no more than the model lists*/) {}).decode(memory);
}

OrRefusal<SpanSymbols> mans_decode(Bytes memory, const FactorisedModel& model,
                                   const CheckCount& check_count) {
  if (!is_valid(model)) return bad_parameters;
  return MansDecoder(Factorised(model), check_count).decode(memory);
}

}  // namespace wai::stage
