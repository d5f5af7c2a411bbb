#include "certifier/lower/fixed_nodes.hpp"

#include <fmt/format.h>

#include "whg1/refusal.hpp"

namespace wai::certifier {
namespace {

using whg1::Policy;
using whg1::Rounding;

// Takes a graph's nodes in order, as a lowering makes them.
class Walk {
 public:
  explicit Walk(const report::CertifiedGraph& graph) : graph_(graph) {}

  FixedNodes finish() && {
    if (nodes_.size() != graph_.nodes.size()) refuse(next_pointer(), "no further node");
    return std::move(nodes_);
  }

  bool next_is(std::string_view op) const {
    return nodes_.size() < graph_.nodes.size() && graph_.nodes[nodes_.end_id()].info().name == op;
  }

  FixedNode& take(std::string_view op, const FixedParameters& parameters = {}) {
    if (!next_is(op)) refuse(next_pointer(), fmt::format("a {} node", op));
    const std::size_t tensor = nodes_.size() + 1;
    if (graph_.nodes[nodes_.end_id()].outputs.front().tensor.value != tensor) {
      refuse(next_pointer() + "/out/0/tensor", fmt::format("tensor {}", tensor));
    }
    return nodes_.emplace_back(FixedNode{parameters});
  }

  void expect_input(Range range, whg1::Size size) const {
    const report::CertifiedInput& input = graph_.inputs.front();
    if (graph_.inputs.size() != 1 || input.tensor != TensorId{0} || input.range != range ||
        input.max_size != size || input.policy != Policy::check) {
      refuse("/inputs", fmt::format("one checked input of [{}, {}], with max_h {} and max_w {},",
                                    range.lo, range.hi, size.height, size.width));
    }
  }

  // [-X, min(X, 2^63 - 1)]
  void expect_checked_input() const {
    const std::int64_t lo = std::min<std::int64_t>(graph_.inputs.front().range.lo, 0);
    expect_input({lo, lo == any_int64.lo ? any_int64.hi : -lo}, {});
  }

  void expect_scalars(std::size_t count, Range range) const {
    if (graph_.scalars != std::vector<Range>(count, range)) {
      refuse("/scalars",
             count == 0 ? "no scalar" : fmt::format("{} of [{}, {}]", count, range.lo, range.hi));
    }
  }

  // Every layer but relu has a range check on the tensor that it reads (§13.2).
  void layers(std::initializer_list<std::string_view> ops) {
    for (bool is_first = true;; is_first = false) {
      const auto op = std::ranges::find_if(ops, [&](std::string_view one) { return next_is(one); });
      if (op == ops.end() && is_first) refuse(next_pointer(), "a layer");
      if (op == ops.end()) return;
      if (*op != "relu" && !nodes_.empty()) nodes_.back().policy = Policy::check;
      take(*op, {.rounding = Rounding::floor, .has_one_shift = true});
    }
  }

  void output_scale(std::int64_t multiplier) {
    take("rescale", {.multiplier = multiplier,
                     .rounding = Rounding::half_up,
                     .has_one_shift = true,
                     .lacks_pre_bias = true,
                     .lacks_post_bias = true});
  }

  void network() {
    expect_checked_input();
    expect_scalars(0, {});
    layers({"conv_transpose", "conv", "igdn", "relu", "leaky"});
  }

 private:
  [[noreturn]] static void refuse(std::string pointer, std::string_view what) {
    throw Refusal(fmt::format("the lowering gives {} here", what)).at(std::move(pointer));
  }

  std::string next_pointer() const { return fmt::format("/nodes/{}", nodes_.size()); }

  const report::CertifiedGraph& graph_;
  FixedNodes nodes_;
};

}  // namespace

FixedNodes fixed_int_synth(const report::CertifiedGraph& graph) {
  Walk walk(graph);
  walk.expect_input({-128, 127}, {});
  walk.expect_scalars(0, {});
  do {
    walk.take("conv_transpose", {.multiplier = 1,
                                 .rounding = Rounding::floor,
                                 .has_one_shift = true,
                                 .lacks_post_bias = true});
    if (walk.next_is("relu")) walk.take("relu");
  } while (walk.next_is("conv_transpose"));
  walk.take("clamp", {.clamp = Range{0, 255}});
  return std::move(walk).finish();
}

FixedNodes fixed_jpegai(const report::CertifiedGraph& graph) {
  Walk walk(graph);
  walk.expect_input({-31, 32}, {4, 4});
  walk.expect_scalars(0, {});
  FixedParameters plain{.multiplier = 1, .rounding = Rounding::floor, .lacks_post_bias = true};
  for (const std::string_view after : {"relu", "relu", "pixel_shuffle"}) {
    walk.take("clamp", {.clamp = Range{-128, 127}});
    walk.take("conv", plain);
    walk.take(after);
  }
  walk.take("abs");
  walk.take("clamp", {.clamp = Range{0, 3967}});
  plain.has_one_shift = true;
  walk.take("rescale", plain);
  return std::move(walk).finish();
}

FixedNodes fixed_network(const report::CertifiedGraph& graph) {
  Walk walk(graph);
  walk.network();
  return std::move(walk).finish();
}

FixedNodes fixed_picture_network(const report::CertifiedGraph& graph) {
  Walk walk(graph);
  walk.network();
  walk.take("clamp");
  walk.output_scale(255);
  return std::move(walk).finish();
}

FixedNodes fixed_audio_network(const report::CertifiedGraph& graph) {
  Walk walk(graph);
  walk.expect_checked_input();
  walk.expect_scalars(1, {1, whg1::size_cap});
  walk.layers({"conv_transpose", "igdn"});
  walk.take("crop").policy = Policy::check;
  walk.output_scale(32767);
  walk.take("clamp", {.clamp = Range{-32768, 32767}});
  return std::move(walk).finish();
}

FixedNodes fixed_transition(const report::CertifiedGraph& graph) {
  Walk walk(graph);
  walk.expect_input(any_int64, {});
  std::size_t actions = 0;
  for (; actions == 0 || walk.next_is("fill"); ++actions) walk.take("fill");
  walk.expect_scalars(actions, any_int64);
  walk.take("concat").policy = Policy::check;
  walk.layers({"conv_transpose", "conv", "igdn", "relu", "leaky"});
  walk.take("clamp");
  return std::move(walk).finish();
}

}  // namespace wai::certifier
