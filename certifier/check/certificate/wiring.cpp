#include "certifier/check/certificate/wiring.hpp"

#include <fmt/core.h>

#include "certifier/lower/lower.hpp"

namespace wai::certifier {
namespace {

using whg1::Policy;
using whg1::Rounding;

// Takes a graph's nodes in order, as a lowering makes them.
class Walk {
 public:
  explicit Walk(const StatedGraph& graph) : graph_(graph) {}

  void int_synth() {
    expect_input({-128, 127}, {});
    expect_scalars(0, {});
    do {
      take("conv_transpose", {.multiplier = 1,
                              .rounding = Rounding::floor,
                              .has_one_shift = true,
                              .lacks_post_bias = true});
      if (next_is("relu")) take("relu");
    } while (next_is("conv_transpose"));
    take("clamp", {.clamp = Range{0, 255}});
  }

  void jpegai() {
    expect_input({-31, 32}, {4, 4});
    expect_scalars(0, {});
    FixedParameters plain{.multiplier = 1, .rounding = Rounding::floor, .lacks_post_bias = true};
    for (const std::string_view after : {"relu", "relu", "pixel_shuffle"}) {
      take("clamp", {.clamp = Range{-128, 127}});
      take("conv", plain);
      take(after);
    }
    take("abs");
    take("clamp", {.clamp = Range{0, 3967}});
    plain.has_one_shift = true;
    take("rescale", plain);
  }

  void picture_network() {
    expect_checked_input();
    expect_scalars(0, {});
    layers({"conv_transpose", "conv", "igdn", "relu", "leaky"});
    if (graph_.name != "g_s") return;
    take("clamp");
    output_scale(255);
  }

  void audio_network() {
    expect_checked_input();
    expect_scalars(1, {1, whg1::size_cap});
    layers({"conv_transpose", "igdn"});
    take("crop").policy = Policy::check;
    output_scale(32767);
    take("clamp", {.clamp = Range{-32768, 32767}});
  }

  void transition() {
    expect_input(json::any_int64, {});
    do take("fill");
    while (next_is("fill"));
    expect_scalars(nodes_.size(), json::any_int64);
    take("concat").policy = Policy::check;
    layers({"conv_transpose", "conv", "igdn", "relu", "leaky"});
    take("clamp");
  }

  Table<NodeId, FixedNode> finish() && {
    if (nodes_.size() != graph_.nodes.size()) refuse(next_pointer(), "no further node");
    return std::move(nodes_);
  }

 private:
  [[noreturn]] static void refuse(std::string pointer, std::string_view what) {
    throw Refusal({}, std::move(pointer), fmt::format("the lowering gives {} here", what));
  }

  std::string next_pointer() const { return fmt::format("/nodes/{}", nodes_.size()); }

  bool next_is(std::string_view op) const {
    return nodes_.size() < graph_.nodes.size() &&
           whg1::name_of(graph_.nodes[nodes_.end_id()].op) == op;
  }

  FixedNode& take(std::string_view op, const FixedParameters& parameters = {}) {
    if (!next_is(op)) refuse(next_pointer(), fmt::format("a {} node", op));
    const std::size_t tensor = nodes_.size() + 1;
    if (graph_.nodes[nodes_.end_id()].bounds.outputs.front().tensor.value != tensor) {
      refuse(next_pointer() + "/out/0/tensor", fmt::format("tensor {}", tensor));
    }
    return nodes_.emplace_back(FixedNode{parameters});
  }

  void expect_input(Range range, whg1::Size size) const {
    const StatedInput& input = graph_.inputs.front();
    if (graph_.inputs.size() != 1 || input.tensor != TensorId{0} || input.range != range ||
        input.max_size != size || input.policy != Policy::check) {
      refuse("/inputs", fmt::format("one checked input of [{}, {}], with max_h {} and max_w {},",
                                    range.lo, range.hi, size.height, size.width));
    }
  }

  // [-X, min(X, 2^63 - 1)]
  void expect_checked_input() const {
    const std::int64_t lo = std::min<std::int64_t>(graph_.inputs.front().range.lo, 0);
    expect_input({lo, lo == json::any_int64.lo ? json::any_int64.hi : -lo}, {});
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

  const StatedGraph& graph_;
  Table<NodeId, FixedNode> nodes_;
};

}  // namespace

std::vector<std::string_view> roles_of(std::string_view lowering, std::string_view capability) {
  if (lowering == "int_synth/1") return {"synth"};
  if (lowering == "jpegai-int/1") return {"hs_y", "hs_uv"};
  if (lowering == "wmb1/1") return {"h_s", "entropy", "g_s"};
  if (lowering == "world/1") return {"T", "g_s"};
  if (lowering == "whm1/1" && capability != splat_capability) return {"h_s", "g_s"};
  return {"g_s"};
}

Table<NodeId, FixedNode> wiring_of(std::string_view lowering, const StatedGraph& graph) {
  Walk walk(graph);
  if (lowering == "int_synth/1") {
    walk.int_synth();
  } else if (lowering == "jpegai-int/1") {
    walk.jpegai();
  } else if (lowering == "wam1/1") {
    walk.audio_network();
  } else if (graph.name == "T") {
    walk.transition();
  } else {
    walk.picture_network();
  }
  return std::move(walk).finish();
}

}  // namespace wai::certifier
