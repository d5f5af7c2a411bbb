// What a decode can show, and what a search is asked to make it show.
#pragma once

#include <functional>

#include "bounds/interval.hpp"
#include "whg1/keys.hpp"

namespace wai::bounds {

// A quantity that takes values in each channel.
struct Measure {
  enum class Kind : std::uint8_t { intermediate, terms, result, stored, refused, scalar };
  // Two counts that stand for more: all terms of one sign, and all of both signs.
  static constexpr std::size_t all_terms = ~std::size_t{0};
  static constexpr std::size_t finished_sum = 0;

  Kind kind = Kind::intermediate;
  NodeId node{};
  whg1::Key key{};
  std::uint32_t row = 0;  // of a chscale, whose rows are measured apart
  TensorId tensor{};
  ScalarId scalar{};
  std::size_t count = 0;
  std::int64_t offset = 0;

  static Measure of(NodeId node, whg1::Key key, std::uint32_t row = 0) {
    return {.node = node, .key = key, .row = row};
  }
  // The sum of at most `count` terms of one element of a convolution, with `offset` added to every
  // activation and held by the padding.
  static Measure of_terms(NodeId node, std::size_t count, std::int64_t offset) {
    return {.kind = Kind::terms, .node = node, .count = count, .offset = offset};
  }
  static Measure before_policy(TensorId tensor) { return {.kind = Kind::result, .tensor = tensor}; }
  static Measure after_policy(TensorId tensor) { return {.kind = Kind::stored, .tensor = tensor}; }
  // The result in a decode that this tensor's check refuses. All others need a decode that
  // completes.
  static Measure when_refused(TensorId tensor) { return {.kind = Kind::refused, .tensor = tensor}; }
  static Measure of(ScalarId scalar) { return {.kind = Kind::scalar, .scalar = scalar}; }

  auto operator<=>(const Measure&) const = default;
};

enum class Direction : std::int8_t { down = -1, up = 1 };

// In which orders of adding its terms a saturating accumulator gets an element wrong.
enum class WrongIn : std::uint8_t { no_order, some_order, order_of_weights };

// To drive a measure of one channel as far as it will go.
struct Goal {
  Measure measure;
  std::uint32_t channel = 0;
  Direction direction = Direction::up;
  Number bound{};  // proved, so that the search can stop there
  // For a sum of terms, where going far is not enough. It is given the sum, and all of the
  // element's terms in the order of their weights.
  std::function<WrongIn(Int128, std::span<const Int128>)> clipping{};
};

// first, first + step, and so on: `count` values in all.
struct Progression {
  Number first;
  Number step;
  Number count;
};

// To make one channel's rq.t take any of some scattered values.
struct WantedValues {
  Measure measure;
  std::uint32_t channel = 0;
  std::function<bool(const Number&)> wants;
  std::function<std::optional<Number>(const Progression&)> first_wanted;
  std::vector<Number> factors{};  // of a mul: a value for each input, whose product is wanted
};

}  // namespace wai::bounds
