// whm1/1, wam1/1, wmb1/1 and world/1. The graphs that they give are pinned by the corpus; these are
// their conditions, each on both sides of its edge, and the range checks.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include "tests/support/sets.hpp"

namespace wai::test {
namespace {

using std::int16_t;
using std::int64_t;
using std::uint32_t;
using std::uint8_t;

struct Head {
  std::string magic = "WHM1";
  uint32_t afrac = 12;
  uint32_t gf = 0;
  uint32_t shift = 0;
};

std::string network(const std::vector<std::string>& layers, const Head& head = {}) {
  std::string bytes =
      head.magic + fields(head.afrac, head.gf, head.shift, static_cast<uint32_t>(layers.size()));
  for (const std::string& layer : layers) bytes += layer;
  return bytes;
}

// Every value is 0 but the last of each array.
template <class T>
std::string ending_in(T last, std::size_t count) {
  return std::string((count - 1) * sizeof(T), '\0') + fields(last);
}

struct ConvLayer {
  uint8_t tag = 0;
  uint32_t in = 1;
  uint32_t out = 1;
  uint32_t k = 1;
  uint32_t stride = 1;
  bool square = true;
  int16_t weight = 1;
  int64_t multiplier = 1;
  int64_t bias = 0;
};

std::string conv_layer(const ConvLayer& layer = {}) {
  const std::string head = fields(layer.tag, layer.in, layer.out, layer.k, layer.stride, 0U) +
                           (layer.tag == 0 ? fields(0U) : "");
  const uint32_t weights = layer.in * layer.out * layer.k * (layer.square ? layer.k : 1);
  if (weights == 0) return head;
  return head + ending_in(layer.weight, weights) + ending_in(layer.multiplier, layer.out) +
         ending_in(layer.bias, layer.out);
}

std::string igdn_layer(uint32_t channels, std::int32_t gamma = 1, int64_t beta = 0) {
  return fields(uint8_t{2}, channels) + ending_in(gamma, std::size_t{channels} * channels) +
         ending_in(beta, channels);
}

std::string leaky_layer(int64_t slope, uint32_t shift = 0) {
  return fields(uint8_t{4}, slope, shift);
}

const std::string relu_layer = "\3";

OwnedSet splat_set(const std::string& bytes) {
  return {"whm1/1", {{"g_s.whm", bytes}}, "wai.splat.int_codec"};
}

OwnedSet audio_set(const std::vector<std::string>& layers) {
  return {"wam1/1", {{"model.wam", network(layers, {.magic = "WAM1"})}}};
}

OwnedSet bundle_set(const std::vector<std::string>& sections, const std::string& tail = "") {
  std::string bytes = "WMB1";
  for (const std::string& section : sections) {
    bytes += fields(static_cast<uint32_t>(section.size())) + section;
  }
  return {"wmb1/1", {{"model.wmb", bytes + tail}}};
}

OwnedSet world_set(uint32_t inputs, std::optional<uint32_t> state, uint32_t g_s_afrac = 12) {
  return {"world/1",
          {{"T.whm", network({conv_layer({.in = inputs})})},
           {"g_s.whm", network({conv_layer()}, {.afrac = g_s_afrac})}},
          "example",
          state};
}

// `reach` is the specification's X, worked out apart from this program in exact arithmetic.
void check_reach(const OwnedSet& set, std::uint64_t reach) {
  CHECK_CONTAINS(set.certified().certificate,
                 fmt::format(R"("inputs":[{{"hi":"{}","kind":"data","lo":"-{}",)",
                             std::min<std::uint64_t>(reach, INT64_MAX), reach));
}

constexpr std::uint64_t two_to_63 = std::uint64_t{1} << 63U;

TEST_CASE("networks: the header's conditions") {
  const std::vector<std::pair<Head, std::string>> heads{
      {{.magic = "WAM1"}, "g_s.whm: model_mismatch: header, byte 0: the magic is not \"WHM1\""},
      {{.afrac = 0}, "byte 4: afrac is 0; the least allowed is 1"},
      {{.afrac = 1}, "accepted"},
      {{.afrac = 30, .gf = 127, .shift = 127}, "accepted"},
      {{.afrac = 31}, "byte 4: afrac is 31; the most allowed is 30"},
      {{.gf = 128}, "byte 8: gf is 128; the most allowed is 127"},
      {{.shift = 128}, "byte 12: shift is 128; the most allowed is 127"},
      {{.shift = 256}, "byte 12: shift is 256"},
  };
  for (const auto& [head, outcome] : heads) {
    CHECK_CONTAINS(splat_set(network({conv_layer()}, head)).refusal(), outcome);
  }
}

TEST_CASE("networks: the layers' conditions") {
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases{
      {{}, "n_layers is 0"},
      {{relu_layer, leaky_layer(1)}, "no layer gives a channel count"},
      {{"\5"}, "layer 0, byte 20: the tag is 5; the most allowed is 4"},
      {{conv_layer({.in = 0})}, "byte 21: in is 0"},
      {{conv_layer({.out = 0})}, "byte 25: out is 0"},
      {{conv_layer({.k = 0})}, "byte 29: k is 0"},
      {{conv_layer({.tag = 1, .stride = 0})}, "byte 33: stride is 0"},
      {{conv_layer({.out = 2}), relu_layer, conv_layer({.in = 3})},
       "in is 3, but 2 channels reach this layer"},
      {{conv_layer({.out = 2}), leaky_layer(1), igdn_layer(1)}, "c is 1, but 2 channels"},
      {{conv_layer({.out = 2}), leaky_layer(1, 63), igdn_layer(2)}, "accepted"},
      {{conv_layer(), leaky_layer(1, 64)}, "f is 64; the most allowed is 63"},
      {{conv_layer() + '\0'}, "1 trailing byte(s)"},
      {{conv_layer({.bias = INT64_MAX})}, "layer 0, byte 20: a bias is so large"},
      {{conv_layer({.bias = -INT64_MAX})}, "layer 0, byte 20: a bias is so large"},
  };
  for (const auto& [layers, outcome] : cases) {
    CHECK_CONTAINS(splat_set(network(layers)).refusal(), outcome);
  }
}

TEST_CASE("networks: a file that is cut off anywhere is refused") {
  const std::string whole =
      network({conv_layer(), conv_layer({.tag = 1}), igdn_layer(1), relu_layer, leaky_layer(1)});
  CHECK(splat_set(whole).refusal() == "accepted");
  for (std::size_t length = 0; length < whole.size(); ++length) {
    CHECK_CONTAINS(splat_set(whole.substr(0, length)).refusal(), "g_s.whm: model_mismatch: ");
  }
}

TEST_CASE("range checks: a convolution") {
  const auto check = [](const ConvLayer& layer, uint32_t shift, std::uint64_t reach) {
    check_reach(splat_set(network({conv_layer(layer)}, {.shift = shift})), reach);
  };
  check({}, 0, INT64_MAX - 1);
  check({}, 1, INT64_MAX);
  check({.bias = -5}, 0, INT64_MAX - 6);
  check({.out = 2, .k = 3, .weight = INT16_MIN}, 4, 31274997412295);
  check({.tag = 1, .in = 9, .weight = INT16_MAX, .multiplier = int64_t{1} << 40U, .bias = 1000}, 20,
        29827072);
  check({.k = 2, .weight = 3, .multiplier = INT64_MIN, .bias = 7}, 70, 768614336404564650);
  check({.k = 2, .weight = 3, .multiplier = INT64_MIN, .bias = 7}, 10, 85);
  check({.weight = 0, .multiplier = 5, .bias = INT64_MAX - 1}, 0, two_to_63);
  check({.bias = INT64_MAX - 1}, 3, 7);
  check({.weight = 7, .multiplier = 0}, 0, 1317624576693539401);
  // WAM1 has in * k taps.
  check_reach(audio_set({conv_layer({.k = 7, .square = false, .multiplier = 0})}),
              1317624576693539401);
}

TEST_CASE("range checks: igdn") {
  const auto check = [](const std::string& layer, uint32_t gf, uint32_t afrac,
                        std::uint64_t reach) {
    check_reach(splat_set(network({layer}, {.afrac = afrac, .gf = gf})), reach);
  };
  check(igdn_layer(1), 0, 1, 4294967295);
  check(igdn_layer(3, -1000, 1 << 24), 24, 12, 1680832735550);
  check(igdn_layer(2, INT32_MIN, INT64_MIN), 0, 30, 388736063996);
  check(igdn_layer(1, INT32_MIN), 127, 30, 281474976710655);
  check(igdn_layer(1, 2), 127, 30, INT64_MAX);
  check(igdn_layer(2), 60, 30, 2742124912758950506);
  // With no gamma, N = B + c, and its root steps from 1 to 2 at 4.
  check(igdn_layer(2, 0, 1), 0, 1, two_to_63);
  check(igdn_layer(3, 0, 1), 0, 1, INT64_MAX - 1);
  check(igdn_layer(1, 0, -3), 0, 1, INT64_MAX - 1);
}

TEST_CASE("range checks: leaky and relu") {
  const auto before_conv = [](const std::string& layer) {
    return splat_set(network({layer, conv_layer()}));
  };
  check_reach(before_conv(leaky_layer(0)), two_to_63);
  check_reach(before_conv(leaky_layer(1)), INT64_MAX);
  check_reach(before_conv(leaky_layer(-7, 5)), INT64_MAX / 7);
  check_reach(before_conv(relu_layer), two_to_63);
  CHECK_CONTAINS(before_conv(leaky_layer(INT64_MIN)).certified().certificate,
                 R"("inputs":[{"hi":"0","kind":"data","lo":"0",)");
}

TEST_CASE("whm1: h_s.whm is needed, and read, unless the capability is the splat codec's") {
  OwnedSet set = splat_set(network({conv_layer()}));
  set.members["h_s.whm"] = "WHM1";
  CHECK(set.refusal() == "accepted");
  set.capability = "example";
  CHECK_CONTAINS(set.refusal(), "h_s.whm: model_mismatch: header, byte 4");
  set.members.erase("h_s.whm");
  CHECK_CONTAINS(set.refusal(), "the member \"h_s.whm\" is missing; whm1/1 needs it");
}

TEST_CASE("wam1: only conv_transpose and igdn") {
  CHECK(audio_set({conv_layer(), igdn_layer(1)}).refusal() == "accepted");
  for (const std::string& layer : {conv_layer({.tag = 1}), relu_layer, leaky_layer(1)}) {
    CHECK_CONTAINS(audio_set({conv_layer(), layer}).refusal(), "WAM1 allows only 0 and 2");
  }
  CHECK_CONTAINS((OwnedSet{"wam1/1", {{"model.wam", network({conv_layer()})}}}.refusal()),
                 "the magic is not \"WAM1\"");
}

TEST_CASE("wam1: the tail's check is the widest that its rescale can take") {
  // -(2^63 div 32767) and (2^63 - 1 - 2^11) div 32767
  CHECK_CONTAINS(audio_set({conv_layer()}).certified().certificate,
                 R"("hi":"281483566907399","lo":"-281483566907400","policy":"check")");
}

TEST_CASE("wmb1: three networks and a JSON object, with one afrac") {
  const std::string net = network({conv_layer()});
  const std::string other = network({conv_layer()}, {.afrac = 13});
  const std::string tables = R"({"afrac":12,"more":[1.5]})";
  const std::vector<std::pair<OwnedSet, std::string>> cases{
      {bundle_set({net, net, net, tables}), "accepted"},
      {bundle_set({net, net, net, tables}, "x"), "1 trailing byte(s)"},
      {bundle_set({net, net, net}), "section 4, byte 205: 4 byte(s) are needed"},
      {bundle_set({net, net + "x", net, tables}), "section 2, end, byte 138: 1 trailing"},
      {bundle_set({other, net, net, tables}), "section 2: afrac is 12, but section 1 has 13"},
      {bundle_set({net, net, other, tables}), "section 3: afrac is 13, but section 1 has 12"},
      {bundle_set({net, net, net, R"({"afrac":4294967308})"}), "section 4: afrac is 4294967308"},
      {bundle_set({net, net, net, R"({"afrac":12.0})"}), "12.0 is not an integer"},
      {bundle_set({net, net, net, "[12]"}), "it must be an object"},
      {bundle_set({net, net, net, ""}), "model.wmb: model_mismatch: section 4: it is empty"},
      {{"wmb1/1", {{"model.wmb", net}}}, "the magic is not \"WMB1\""},
  };
  for (const auto& [set, outcome] : cases) CHECK_CONTAINS(set.refusal(), outcome);
}

TEST_CASE("world: the state leaves between 1 and 254 actions") {
  CHECK(world_set(2, 1).refusal() == "accepted");
  CHECK(world_set(257, 3).refusal() == "accepted");
  CHECK_CONTAINS(world_set(258, 3).refusal(), "leaves 255 actions; the most allowed is 254");
  CHECK_CONTAINS(world_set(2, 2).refusal(), "c: it is 2; it must be at least 1 and below the 2");
  CHECK_CONTAINS(world_set(2, 0).refusal(), "c: it is 0");
  CHECK_CONTAINS(world_set(2, {}).refusal(), "c: it is missing");
  CHECK_CONTAINS(world_set(2, 1, 13).refusal(),
                 "g_s.whm: model_mismatch: header, byte 4: afrac is 13, but T.whm has 12");
}

}  // namespace
}  // namespace wai::test
