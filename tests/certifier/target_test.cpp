// No member of a target may be read and then never judged.
#include "certifier/target/target.hpp"

#include <doctest/doctest.h>

#include "tests/support/program.hpp"
#include "whg1/builder.hpp"

namespace wai::test {
namespace {

// A 2x2 conv of stride 2 with a pre bias, and a conv_transpose of stride 2. The conv's weights are
// 3, -3, 3 and -3 and its inputs 0 to 10, so its sums lie in [-60, 60], and with the bias in [40,
// 160]. The conv_transpose scales by 1025 / 1024, which changes none of its values.
std::string graph() {
  using whg1::Width;
  whg1::GraphBuilder builder;
  builder.input(1, {0, 10});
  const whg1::Axis axis{2, 2};
  builder.then(whg1::Conv{1,
                          1,
                          axis,
                          axis,
                          {.rounding = whg1::Rounding::half_up,
                           .bias_kind = whg1::BiasKind::pre,
                           .multiplier_spread = whg1::Spread::shared,
                           .multipliers = builder.single(5, Width::i32),
                           .shifts = builder.single(3, Width::i8),
                           .biases = builder.single(100, Width::i32)},
                          builder.array(std::vector<std::int64_t>{3, -3, 3, -3}, Width::i8)});
  builder.then(whg1::ConvTranspose{2,
                                   {1, 2},
                                   {1, 2},
                                   {.multiplier_spread = whg1::Spread::shared,
                                    .multipliers = builder.single(1025, Width::i32),
                                    .shifts = builder.single(10, Width::i8)},
                                   builder.array(std::vector<std::int64_t>{1, 1}, Width::i8)},
               2);
  return std::string(text_of(std::move(builder).finish().joined()));
}

constexpr std::string_view fitting =
    R"({"tensor": "s16", "limits": {}, "operators": {"supported": ["conv", "conv_transpose"]},)"
    R"( "modes": [{"activation": "s8", "weight": "s8", "accumulator": "s16", "bias": "s8",)"
    R"( "requant": [{"multiplier": "u11", "shift": [0, 10], "rounding": ["half_up"]}]}]})";

struct Change {
  std::string_view from;
  std::string_view to;
  std::string_view rule;  // that objects after the change, or none if the change makes it hold
};

const std::map<std::string_view, Change> changes{
    {"modes", {R"("weight": "s8", "accumulator": "s16")", R"("weight": "s8")", "unstated"}},
    {"tensor", {R"("tensor": "s16")", R"("tensor": "s7")", "tensor"}},
    {"limits", {"{}", R"({"kernel": 1})", "kernel-limit"}},
    {"operators", {"supported", "unsupported", "unsupported-operator"}},
    {"activation", {R"("activation": "s8")", R"("activation": "s3")", "activation"}},
    {"weight", {R"("weight": "s8")", R"("weight": "s2")", "weight"}},
    {"accumulator", {R"("accumulator": "s16")", R"("accumulator": "s8")", "accumulator"}},
    {"bias", {R"("bias": "s8")", R"("bias": "s7")", "bias"}},
    {"overflow", {R"("accumulator": "s16")", R"("accumulator": [0, 160], "overflow": "wrap")", ""}},
    {"bias_after", {R"("accumulator": "s16")", R"("accumulator": "s8", "bias_after": true)", ""}},
    {"weight_abs_sum",
     {R"("bias": "s8")", R"("bias": "s8", "weight_abs_sum": 11)", "weight-abs-sum"}},
    {"partial",
     {R"("bias": "s8")", R"("bias": "s8", "partial": {"terms": 2, "range": [-59, 127]})",
      "partial"}},
    {"requant", {R"([{"multiplier": "u11", )", "[{", "unstated"}},
    {"kinds", {R"("bias": "s8")", R"("bias": "s8", "kinds": ["dense", "other"])", "unstated"}},
    {"by_type",
     {R"("modes": [)", R"("by_type": true, "modes": [{"activation": "u4", "weight": "s2"}, )",
      "weight"}},
    {"stored", {R"("bias": "s8")", R"("bias": "s8", "stored": "s7")", "stored"}},
    {"limits of a mode",
     {R"("bias": "s8")", R"("bias": "s8", "limits": {"kernel": 1})", "kernel-limit"}},
    {"multiplier", {"u11", "u2", "multiplier"}},
    {"multiplier_rounded", {R"("u11")", R"("u8", "multiplier_rounded": true)", ""}},
    {"product", {R"("u11")", R"("u11", "product": [0, 803])", "requant-product"}},
    {"channels", {"{}", R"({"channels": 1})", "kernel-limit"}},
    {"terms", {"{}", R"({"terms": 3})", "kernel-limit"}},
    {"shift", {"[0, 10]", "[0, 2]", "multiplier"}},
    {"rounding", {"half_up", "floor", "rounding"}},
    {"input", {R"("u11")", R"("u11", "input": "s8")", "requant-input"}},
    {"input_pow2", {R"("u11")", R"("u11", "input_pow2": -3)", "requant-input"}},
    {"output", {R"("u11")", R"("u11", "output": "s7")", "requant-output"}},
    {"kernel", {"{}", R"({"kernel": 1})", "kernel-limit"}},
    {"kernel_height", {"{}", R"({"kernel_height": 1})", "kernel-limit"}},
    {"kernel_area", {"{}", R"({"kernel_area": 3})", "kernel-limit"}},
    {"stride", {"{}", R"({"stride": 1})", "kernel-limit"}},
    {"transposed_stride", {"{}", R"({"transposed_stride": 1})", "kernel-limit"}},
};

TEST_CASE("targets: each member can change an outcome") {
  const Scratch scratch;
  write(scratch / "graph.whg1", graph());
  const auto audit_with = [&](const std::string& target) {
    write(scratch / "target.json", target);
    return run({"audit", (scratch / "graph.whg1").string(), "--target",
                (scratch / "target.json").string(), "--format", "json"});
  };
  REQUIRE(audit_with(std::string(fitting)).status == 0);

  for (const audit::TargetMemberRow& row : audit::target_members()) {
    if (row.name == "name" || row.name == "source" || row.name == "assumptions") continue;
    const std::string_view name =
        row.member == audit::TargetMember::mode_limits ? "limits of a mode" : row.name;
    INFO(std::string(name));
    REQUIRE(changes.contains(name));
    const auto& [from, to, rule] = changes.at(name);
    const std::string changed = replaced(std::string(fitting), from, to);
    const Result result = audit_with(changed);
    CHECK(result.status == (rule.empty() ? 0 : (rule == "unstated" ? 3 : 1)));
    if (!rule.empty()) {
      CHECK_CONTAINS(result.out, R"("rule":")" + std::string(rule) + '"');
    } else {
      // This member loosens a condition, so the same target without it does not hold.
      CHECK(audit_with(replaced(std::string(fitting), from, to.substr(0, to.rfind(',')))).status ==
            1);
    }
  }
}

}  // namespace
}  // namespace wai::test
