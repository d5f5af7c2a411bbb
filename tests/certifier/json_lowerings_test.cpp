// int_synth/1 and jpegai-int/1. The graphs that they give are pinned by the corpus; these are their
// conditions, each on both sides of its edge.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include "certifier/lower/lower.hpp"
#include "tests/support/sets.hpp"

namespace wai::test {
namespace {

struct Edit {
  std::string from;
  std::string to;
  std::string outcome;
};

const std::string synth_layer =
    R"({"in_ch":1,"out_ch":2,"k":1,"stride":1,"pad":0,"weight":[3,-4],"bias":[5,6]})";

OwnedSet synth_set(const std::string& layers) {
  return {"int_synth/1", {{"int_synth.json", R"({"layers":[)" + layers + "]}"}}};
}

// The certificate from the first graph's inputs to the set's digest, which follows the layout.
std::string graphs_of(const OwnedSet& set) {
  const std::string text = set.certified().certificate;
  return text.substr(0, text.find("set_sha256"));
}

std::string list_of(std::size_t count, const std::string& value, const std::string& last = "") {
  std::string list = "[";
  for (std::size_t i = 1; i < count; ++i) list += value + ",";
  return list + (last.empty() ? value : last) + "]";
}

std::string jpegai_norm() {
  return fmt::format(
      R"({{"pmf":{},"bounds":{},"per_channel":16,"cdfs_y":{},"cdfs_uv":{},"gain_y":{},"gain_uv":{}}})",
      list_of(32, "[0,256]", "[1,255]"), list_of(32, "0", "255"), list_of(160 * 63, "0", "254"),
      list_of(96 * 63, "9", "253"), list_of(160, "0", "71"), list_of(96, "0", "72"));
}

std::string jpegai_block(std::string_view name, int pow, std::size_t out, std::size_t in,
                         std::size_t k) {
  return fmt::format(R"("{0}.weight":{{"dims":[{2},{3},{4},{4}],"v":{5}}},)"
                     R"("{0}.bias":{{"dims":[{2}],"v":{6}}},)"
                     R"("onnx::Pow_{1}":{{"dims":[1,{2},1,1],"v":{7}}})",
                     name, pow, out, in, k, list_of(out * in * k * k, "1", fmt::format("-{}", pow)),
                     list_of(out, "0", fmt::format("{}00", pow)),
                     list_of(out, "0", fmt::format("{}", pow + 20)));
}

std::string jpegai_plane(std::size_t latents) {
  return fmt::format("{{{},{},{}}}", jpegai_block("conv1", 85, 2, latents, 1),
                     jpegai_block("depthwise", 91, 1, 2, 3),
                     jpegai_block("pointwise", 97, 16 * latents, 1, 1));
}

OwnedSet jpegai_set(const std::string& member, const std::string& from, const std::string& to) {
  static const OwnedSet plain{"jpegai-int/1",
                              {{"norm.json", jpegai_norm()},
                               {"weights/hs_y.json", jpegai_plane(160)},
                               {"weights/hs_uv.json", jpegai_plane(96)}}};
  OwnedSet set = plain;
  set.members.at(member) = replaced(set.members.at(member), from, to);
  return set;
}

// The stored widths of conv1's weights and biases, and of the gains, in the role hs_y.
std::string jpegai_widths(const OwnedSet& owned) {
  certifier::Set set{.lowering = owned.lowering};
  for (const auto& [name, bytes] : owned.members) {
    set.members.emplace(name, certifier::File{name, certifier::Blob::copy_of(bytes_of(bytes))});
  }
  const std::vector<certifier::Role> roles = lower(set);
  const whg1::Graph graph = roles.front().load().graph;
  const auto& conv = std::get<whg1::Conv>(graph.nodes[NodeId{1}].op);
  return fmt::format("{} {} {}", size_of(conv.weights.width()),
                     size_of(conv.requant.biases.width()),
                     size_of(requant_of(graph.nodes.back().op)->biases.width()));
}

TEST_CASE("int_synth: a layer's conditions") {
  const std::vector<Edit> edits{
      {R"("in_ch":1)", R"("in_ch":0)", "/layers/0/in_ch (line 1, column 21): 0 is outside"},
      {R"("out_ch":2)", R"("out_ch":0)", "0 is outside the allowed range [1, 4294967295]"},
      {R"("k":1)", R"("k":0)", "0 is outside the allowed range [1, 4294967295]"},
      {R"("k":1)", R"("k":2)", "it has 2 values, but in_ch*out_ch*k*k is 8"},
      {R"("k":1)", R"("k":4294967295)", "in_ch*out_ch*k*k is 36893488130239234050"},
      {R"("stride":1)", R"("stride":0)", "0 is outside the allowed range [1, 4294967295]"},
      {R"("stride":1)", R"("stride":4294967295)", "accepted"},
      {R"("pad":0)", R"("pad":-1)", "-1 is outside the allowed range [0, 4294967295]"},
      {R"("pad":0)", R"("pad":4294967296)", "4294967296 is outside"},
      {R"("pad":0,)", "", "the member \"pad\" is missing"},
      {"{", R"({"out_pad":-1,)", "-1 is outside the allowed range [0, 4294967295]"},
      {"{", R"({"out_pad":null,)", "it must be an integer, but is null"},
      {"{", R"({"shift":127,)", "accepted"},
      {"{", R"({"shift":128,)", "128 is outside the allowed range [0, 127]"},
      {"{", R"({"relu":1,)", "it must be true or false, but is a number"},
      {"[3,-4]", "[2147483647,-2147483648]", "accepted"},
      {"[3,-4]", "[3,-2147483649]", "/layers/0/weight/1 "},
      {"[3,-4]", "[3,-4,5]", "it has 3 values, but in_ch*out_ch*k*k is 2"},
      {"[5,6]", "[5]", "it has 1 values, but out_ch is 2"},
      {"[5,6]", "[5,2147483648]", "/layers/0/bias/1 "},
      {"[5,6]", "5", "it must be a list, but is a number"},
  };
  for (const auto& [from, to, outcome] : edits) {
    CHECK_CONTAINS(synth_set(replaced(synth_layer, from, to)).refusal(), outcome);
  }
}

TEST_CASE("int_synth: there are layers, and their channels chain") {
  CHECK_CONTAINS(synth_set("").refusal(), "int_synth.json: model_mismatch: /layers ");
  CHECK_CONTAINS(synth_set(synth_layer + "," + synth_layer).refusal(),
                 "it is 1, but the previous layer's out_ch is 2");
  CHECK_CONTAINS((OwnedSet{"int_synth/1", {{"other.json", "{}"}}}.refusal()),
                 "model_mismatch: the member \"int_synth.json\" is missing");
}

TEST_CASE("int_synth: defaults and ignored members leave the graph as it is") {
  const auto with = [](const std::string& members) {
    return graphs_of(synth_set(replaced(synth_layer, "{", "{" + members)));
  };
  // 3 * [-128, 127] with the bias 5, and -4 * [-128, 127] with the bias 6.
  CHECK_CONTAINS(with(""), R"("convT.acc":{"bits":"11","hi":"518","lo":"-508"})");
  CHECK(with(R"("out_pad":0,"shift":0,"relu":false,)") == with(""));
  CHECK(with(R"("note":{"weight":[0.5,"x"],"bias":[1]},"Shift":3,)") == with(""));
  for (const char* member : {R"("out_pad":1,)", R"("shift":1,)", R"("relu":true,)"}) {
    CHECK(with(member) != with(""));
  }
}

TEST_CASE("jpegai: the conditions on norm.json") {
  const std::vector<Edit> edits{
      {"[0,256],", "[0,256],[0,256],", "accepted"},
      {"[0,256],", "", "it has 31 entries; at least 32 are needed"},
      {"[1,255]", "[1,254]", "the row sums to 255"},
      {"[1,255]", "[2,255]", "the row sums to 257"},
      {"[1,255]", "[256]", "it has 1 values; 2 are needed"},
      {"[1,255]", "[257,-1]", "-1 is outside the allowed range [0, "},
      {R"("bounds":[0,)", R"("bounds":[)", "it has 31 entries; at least 32 are needed"},
      {R"(255],"per)", R"(256],"per)", "256 is outside the allowed range [0, 255]"},
      {":16,", ":17,", "17 is outside the allowed range [16, 16]"},
      {",254]", ",256]", "256 is outside the allowed range [0, 255]"},
      {",254]", ",254,254]", "it has 10081 values; 10080 are needed"},
      {",253]", ",8]", "row 95 decreases from 9 to 8"},
      {"[9,9,", "[10,9,", "/cdfs_uv/1 "},
      {list_of(64, "9").substr(0, 128), list_of(63, "9", "255,9").substr(0, 130), "accepted"},
      {",71]", "]", "it has 159 values; 160 are needed"},
      {",72]", ",72,0]", "it has 97 values; 96 are needed"},
      {",72]", ",9223372036854775808]", "9223372036854775808 is outside"},
  };
  for (const auto& [from, to, outcome] : edits) {
    CHECK_CONTAINS(jpegai_set("norm.json", from, to).refusal(), outcome);
  }
}

TEST_CASE("jpegai: the conditions on a weights file") {
  const std::vector<Edit> edits{
      {"[2,96,1,1]", "[2,160,1,1]", "it must be [2, 96, 1, 1]"},
      {"[2,96,1,1]", "[2,96,1]", "it must be [2, 96, 1, 1]"},
      {"[2,96,1,1]", "[0,96,1,1]", "0 is outside the allowed range [1, 4294967295]"},
      {"[2,96,1,1]", "[]", "it is empty"},
      {"[1,2,3,3]", "[1,2,9,1]", "it must be [1, 2, 3, 3]"},
      {"[1536,1,1,1]", "[768,2,1,1]", "it must be [1536, 1, 1, 1]"},
      {"[1,2,1,1]", "[2]", "it must be [1, 2, 1, 1]"},
      {",-85]", "]", "it has 191 values; 192 are needed"},
      {",8500]", ",8500,0]", "it has 3 values; 2 are needed"},
      {",105]", ",127]", "accepted"},
      {",105]", ",128]", "128 is outside the allowed range [0, 127]"},
      {"depthwise.bias", "bias", "the member \"depthwise.bias\" is missing"},
  };
  for (const auto& [from, to, outcome] : edits) {
    const std::string refusal = jpegai_set("weights/hs_uv.json", from, to).refusal();
    CHECK_CONTAINS(refusal, outcome);
    CHECK((refusal == "accepted" || refusal.starts_with("weights/hs_uv.json: model_mismatch: ")));
  }
}

TEST_CASE("jpegai: each array takes the smallest width that holds it") {
  const std::vector<Edit> edits{
      {",-85]", ",-128]", "1 4 4"},         {",-85]", ",128]", "2 4 4"},
      {",-85]", ",-32769]", "4 4 4"},       {",-85]", ",2147483648]", "8 4 4"},
      {",8500]", ",-2147483648]", "1 4 4"}, {",8500]", ",2147483648]", "1 8 4"},
  };
  for (const auto& [from, to, widths] : edits) {
    CHECK(jpegai_widths(jpegai_set("weights/hs_y.json", from, to)) == widths);
  }
  CHECK(jpegai_widths(jpegai_set("norm.json", ",71]", ",-2147483649]")) == "1 4 8");
}

}  // namespace
}  // namespace wai::test
