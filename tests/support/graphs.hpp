// Small graphs, written out in a test.
#pragma once

#include <limits>

#include "whg1/builder.hpp"
#include "whg1/load.hpp"
#include "whg1/refusal.hpp"

namespace wai::test {

constexpr std::int64_t int64_min = std::numeric_limits<std::int64_t>::min();
constexpr std::int64_t int64_max = std::numeric_limits<std::int64_t>::max();
constexpr Range any_element{int64_min, int64_max};

inline whg1::IntArray array_of(whg1::GraphBuilder& builder, const std::vector<std::int64_t>& values,
                               whg1::Width width = whg1::Width::i64) {
  return builder.array(values, width);
}

// An RQ block with one multiplier and one shift. A bias is for one channel.
inline whg1::Requant requant_of(whg1::GraphBuilder& builder, whg1::Requant::Channel rq = {}) {
  using namespace whg1;
  Requant block{.rounding = rq.rounding, .shifts = builder.single(rq.shift, Width::i8)};
  if (rq.multiplier != 1) {
    block.multiplier_spread = Spread::shared;
    block.multipliers = builder.single(rq.multiplier, Width::i64);
  }
  if (rq.pre_bias != 0 || rq.post_bias != 0) {
    block.bias_kind = rq.pre_bias != 0 ? BiasKind::pre : BiasKind::post;
    block.biases = builder.single(rq.pre_bias + rq.post_bias, Width::i64);
  }
  return block;
}

// A graph that has been written and loaded again.
struct Built {
  explicit Built(whg1::GraphBuilder builder)
      : file(std::move(builder).finish()), loaded(whg1::load_graph(file)) {}

  whg1::Pieces file;
  whg1::LoadedGraph loaded;
};

// "ok", or the refusal as "code: place: reason".
template <class Action>
std::string outcome_of(const Action& action) try {
  action();
  return "ok";
} catch (const Refusal& refusal) {
  return refusal.detail();
}

}  // namespace wai::test
