// Load steps 6 and 7: each graph rule and each size rule, on both sides of its limit.
#include <doctest/doctest.h>

#include <functional>

#include "tests/support/files.hpp"
#include "tests/support/graphs.hpp"

namespace wai::test {
namespace {

using namespace whg1;

constexpr std::uint32_t cap = 1U << 26U;

struct Shape {
  std::uint32_t channels = 1;
  std::uint32_t height = 1;
  std::uint32_t width = 1;
};

GraphBuilder one_node(const Operator& op, const std::vector<Shape>& shapes,
                      std::uint32_t channels) {
  GraphBuilder builder;
  std::vector<TensorId> inputs;
  for (const Shape& shape : shapes) {
    inputs.push_back(builder.input(shape.channels, {-5, 5}, {shape.height, shape.width}));
  }
  builder.node(op, inputs, channels);
  return builder;
}

// The last tensor's planned size as "HxW", or the refusal's code.
std::string planned(const GraphBuilder& builder) try {
  const Size size = Built(builder).loaded.plan.back();
  return std::to_string(size.height) + "x" + std::to_string(size.width);
} catch (const Refusal& refusal) {
  return std::string(name_of(refusal.code.value()));
}

std::string planned(const Operator& op, const std::vector<Shape>& shapes,
                    std::uint32_t channels = 1) {
  return planned(one_node(op, shapes, channels));
}

std::string changed(GraphBuilder builder, const std::function<void(Graph&)>& change) {
  change(builder.graph());
  return outcome_of([&] { Built{builder}; });
}

template <class Op>
std::string planned_convolution(Axis rows, Axis columns, Shape x, std::uint32_t out_channels = 1) {
  GraphBuilder storage;
  const std::vector<std::int64_t> weights(out_channels * rows.kernel * columns.kernel);
  return planned(Op{.out_channels = out_channels,
                    .rows = rows,
                    .columns = columns,
                    .requant = requant_of(storage),
                    .weights = array_of(storage, weights)},
                 {x}, out_channels);
}

const std::string mismatch = "model_mismatch";
const std::string too_large = "too_large";

}  // namespace

TEST_CASE("every tensor is defined once, before it is read") {
  GraphBuilder chain = one_node(Relu{}, {{}}, 1);
  chain.then(Abs{});
  CHECK(changed(chain, [](Graph&) {}) == "ok");
  CHECK_CONTAINS(changed(chain, [](Graph& g) { g.nodes.back().outputs[0] = {1}; }),
                 "node 1 (abs), byte 156: tensor 1 is defined twice");
  CHECK_CONTAINS(changed(chain, [](Graph& g) { g.inputs.push_back(g.inputs[0]); }),
                 "input 1, byte 64: tensor 0 is defined twice");
  CHECK_CONTAINS(changed(chain, [](Graph& g) { g.nodes.front().inputs[0] = {1}; }),
                 "tensor 1 is read before it is defined");
  CHECK_CONTAINS(changed(chain,
                         [](Graph& g) {
                           g.tensors.add({});
                           g.scalars.add({});
                         }),
                 "tensor 3, byte 156: no input or node defines it");
}

TEST_CASE("inputs have a policy, the first is data, and a state fits its source") {
  GraphBuilder both = one_node(Add{}, {{}, {}}, 1);
  both.graph().inputs[1].kind = InputKind::state;
  const auto with_initial = [&](std::int64_t value) {
    return changed(both, [&](Graph& g) { g.inputs[1].initial = value; });
  };
  CHECK(with_initial(-5) == "ok");
  CHECK(with_initial(5) == "ok");
  CHECK_CONTAINS(with_initial(-6), "init -6 is outside");
  CHECK_CONTAINS(with_initial(6), "init 6 is outside");
  CHECK_CONTAINS(changed(both, [](Graph& g) { g.inputs[1].source = 1; }), "src is 1");
  CHECK_CONTAINS(changed(both, [](Graph& g) { g.tensors.back().channels = 2; }),
                 "the state has 1 channels, but output 0 has 2");
  CHECK_CONTAINS(changed(both, [](Graph& g) { g.inputs[0].kind = InputKind::state; }),
                 "the first input must be a data input");
  CHECK_CONTAINS(changed(both, [](Graph& g) { g.tensors.front() = {}; }), "tensor 0 is derived");
  CHECK_CONTAINS(changed(both, [](Graph& g) { g.inputs[0].max_size = {}; }), "input 0 is unsized");
  CHECK_CONTAINS(changed(both, [](Graph& g) { g.inputs[1].max_size = {}; }), "input 0 is sized");
}

TEST_CASE("an output declares just the channels that its operator gives") {
  GraphBuilder storage;
  const Requant rq = requant_of(storage);
  const auto allowed = [](const Operator& op, const std::vector<Shape>& inputs) {
    std::string counts;
    for (std::uint32_t channels = 1; channels <= 12; ++channels) {
      if (planned(op, inputs, channels) != mismatch) counts += std::to_string(channels);
    }
    return counts;
  };
  CHECK(allowed(Relu{}, {{3}}) == "3");
  CHECK(allowed(Fill{}, {{3}}) == "123456789101112");
  CHECK(allowed(Add{}, {{3}, {3}}) == "3");
  CHECK(allowed(Add{}, {{3}, {1}}) == "");
  CHECK(allowed(Mul{rq}, {{3}, {1}}) == "3");
  CHECK(allowed(Mul{rq}, {{3}, {2}}) == "");
  CHECK(allowed(Mul{rq}, {{1}, {3}}) == "");
  CHECK(allowed(CropTo{}, {{3}, {2}}) == "3");
  CHECK(allowed(Concat{}, {{3}, {2}, {4}}) == "9");
  CHECK(allowed(ChunkAdd{}, {{6}}) == "3");
  CHECK(allowed(ChunkAdd{}, {{5}}) == "");
  CHECK(allowed(Split{2, 3}, {{5}}) == "3");
  CHECK(allowed(Split{3, 3}, {{5}}) == "");
  CHECK(allowed(Split{~0U, 3}, {{5}}) == "");
  CHECK(allowed(PixelShuffle{3}, {{18}}) == "2");
  CHECK(allowed(PixelShuffle{3}, {{12}}) == "");
  CHECK(allowed(PixelShuffle{65536}, {{1}}) == "");
  CHECK(allowed(PixelUnshuffle{3}, {{1, 3, 3}}) == "9");
  CHECK(allowed(SubposMerge{}, {{2}, {2}, {2}, {2}}) == "2");
  CHECK(allowed(SubposMerge{}, {{2}, {2}, {2}, {1}}) == "");
  CHECK(allowed(Gram{2, rq}, {{4}, {4}}) == "4");
  CHECK(allowed(Gram{3, rq}, {{4}, {4}}) == "");
  CHECK(allowed(Gram{2, rq}, {{4}, {2}}) == "");
  CHECK_CONTAINS(changed(one_node(SubposSplit{}, {{1, 2, 2}}, 1),
                         [](Graph& g) { g.tensors.back().channels = 2; }),
                 "output tensor 4 declares 2 channels, but the operator gives 1");
}

TEST_CASE("chscale's scalar stays within its rows") {
  const auto with_scalar = [](Range rows) {
    GraphBuilder builder;
    builder.input(1, {0, 1});
    builder.then(Chscale{
        .scalar = builder.scalar(rows), .rows = 2, .multipliers = array_of(builder, {1, 2})});
    return outcome_of([&] { Built{builder}; });
  };
  CHECK(with_scalar({0, 1}) == "ok");
  CHECK_CONTAINS(with_scalar({-1, 1}), "M has only the rows 0 to 1");
  CHECK_CONTAINS(with_scalar({0, 2}), "scalar 0 has the range [0, 2]");
}

TEST_CASE("exponents agree in add, concat, chunk_add and lut16, and nowhere else") {
  GraphBuilder storage;
  const Lut16 lut{no_exponent, no_exponent,
                  array_of(storage, std::vector<std::int64_t>(Lut16::entries), Width::i16)};
  const auto refusals = [](const GraphBuilder& builder) {
    std::string pattern;
    for (TensorId id; id <= builder.last(); ++id.value) {
      pattern +=
          changed(builder, [&](Graph& g) { g.tensors[id].exponent = 3; }) == "ok" ? '.' : 'x';
    }
    return pattern;
  };
  CHECK(refusals(one_node(Add{}, {{}, {}}, 1)) == "xxx");
  CHECK(refusals(one_node(Concat{}, {{}, {}, {}}, 3)) == "xxxx");
  CHECK(refusals(one_node(ChunkAdd{}, {{2}}, 1)) == "xx");
  CHECK(refusals(one_node(lut, {{}}, 1)) == "xx");
  CHECK(refusals(one_node(CropTo{}, {{}, {}}, 1)) == "...");
  CHECK(changed(one_node(Lut16{3, 4, lut.table}, {{}}, 1), [](Graph& g) {
          g.tensors.front().exponent = 3;
          g.tensors.back().exponent = 4;
        }) == "ok");
}

TEST_CASE("an unsized graph has no plan, and none of the operators that need one") {
  GraphBuilder storage;
  const Shape unsized{1, 0, 0};
  CHECK(planned(Relu{}, {{~0U, 0, 0}}, ~0U) == "0x0");
  CHECK(planned(Apply{1, requant_of(storage)}, {unsized, unsized}) == "0x0");
  CHECK(planned(Gram{1, requant_of(storage)}, {unsized, unsized}) == mismatch);
  CHECK(planned(L2norm{}, {unsized}) == mismatch);
  CHECK(planned(Softmax{}, {unsized}) == mismatch);
}

TEST_CASE("no input or output has more than max_elems elements") {
  const auto with_most = [](std::uint32_t most, std::uint32_t filled) {
    return changed(one_node(Fill{}, {{2, 3, 5}}, filled), [&](Graph& g) { g.max_elements = most; });
  };
  CHECK(with_most(30, 2) == "ok");
  CHECK_CONTAINS(with_most(29, 1), "too_large: input 0, byte 32: tensor 0 has 2x3x5 elements");
  CHECK_CONTAINS(with_most(44, 3), "too_large: node 0 (fill)");
  CHECK(planned(Relu{}, {{1U << 31U, 1U << 31U, 4}}, 1U << 31U) == too_large);
}

TEST_CASE("the sizes of conv and conv_transpose, on each axis") {
  const auto conv = planned_convolution<Conv>;
  const auto transposed = planned_convolution<ConvTranspose>;
  CHECK(conv({3, 2, 1}, {2, 3, 2}, {1, 8, 11}, 1) == "4x5");
  CHECK(conv({5, 9, 1}, {7, 9, 2}, {1, 3, 3}, 1) == "1x1");
  CHECK(conv({6, 9, 1}, {7, 9, 2}, {1, 3, 3}, 1) == mismatch);
  CHECK(conv({5, 9, 1}, {8, 9, 2}, {1, 3, 3}, 1) == mismatch);
  CHECK(conv({1, cap, cap / 2 - 1}, {1, cap, cap / 2 - 1}, {1, 2, 2}, 1) == "1x1");
  CHECK(conv({1, cap, cap / 2 - 1}, {}, {1, 3, 2}, 1) == too_large);
  CHECK(conv({9, 1, 0}, {1, cap, cap / 2 - 1}, {1, 2, 3}, 1) == too_large);

  CHECK(transposed({3, 2, 1, 1}, {2, 3, 2, 2}, {1, 4, 5}, 1) == "8x12");
  CHECK(transposed({3, 1, 1}, {5, 1, 2}, {}, 1) == "1x1");
  CHECK(transposed({2, 1, 1}, {5, 1, 2}, {}, 1) == mismatch);
  CHECK(transposed({3, 1, 1}, {4, 1, 2}, {}, 1) == mismatch);
  CHECK(transposed({1, cap - 1, cap / 2 - 1}, {}, {1, 2, 1}, 1) == "2x1");
  CHECK(transposed({1, cap, cap / 2 - 1}, {}, {1, 2, 1}, 1) == too_large);
  CHECK(transposed({}, {1, cap, cap}, {1, 1, 2}, 1) == too_large);
  CHECK(transposed({1, 4095, 2047}, {1, 8191, 4095}, {1, 2, 2}, 2) == "2x2");
  CHECK(transposed({1, 4096, 2047}, {1, 8191, 4095}, {1, 2, 2}, 2) == too_large);
}

TEST_CASE("the sizes of the other operators") {
  GraphBuilder storage;
  const Requant rq = requant_of(storage);
  const Shape x{1, 4, 6};
  for (const Shape other : {Shape{1, 3, 6}, Shape{1, 4, 7}}) {
    CHECK(planned(Add{}, {x, other}) == mismatch);
    CHECK(planned(Concat{}, {x, x, other}, 3) == mismatch);
    CHECK(planned(SubposMerge{}, {x, x, x, other}) == mismatch);
    CHECK(planned(Gram{1, rq}, {x, other}) == mismatch);
    CHECK(planned(SubposSplit{}, {other}) == mismatch);
    CHECK(planned(PixelUnshuffle{2}, {other}, 4) == mismatch);
  }
  CHECK(planned(SubposMerge{}, {x, x, x, x}) == "8x12");
  CHECK(planned(SubposMerge{}, {{1, cap / 2 + 1, 1}, x, x, x}) == too_large);
  CHECK(planned(SubposMerge{}, {{1, 1, cap / 2 + 1}, x, x, x}) == too_large);
  CHECK(planned(SubposMerge{}, {{1, 1, cap / 2}, x, x, x}) == mismatch);
  CHECK(planned(SubposSplit{}, {x}) == "2x3");
  CHECK(planned(PixelShuffle{3}, {{9, 4, 6}}) == "12x18");
  CHECK(planned(PixelUnshuffle{3}, {{1, 6, 9}}, 9) == "2x3");
  CHECK(planned(PadRep{3}, {x}) == "6x6");
  CHECK(planned(PadRep{~0U}, {x}) == too_large);
  CHECK(planned(CropTo{}, {x, x}) == "4x6");
  CHECK(planned(CropTo{}, {x, {1, 2, 3}}) == "2x3");
  CHECK(planned(CropTo{}, {x, {1, 5, 6}}) == mismatch);
  CHECK(planned(CropTo{}, {x, {1, 4, 7}}) == mismatch);
  CHECK(planned(Gram{2, rq}, {{6, 4, 5}, {6, 4, 5}}, 6) == "1x3");
  CHECK(planned(Apply{2, rq}, {{6, 1, 3}, {6, 4, 5}}, 6) == "4x5");
  CHECK(planned(Apply{2, rq}, {{6, 2, 3}, {6, 4, 5}}, 6) == mismatch);
  CHECK(planned(Apply{2, rq}, {{6, 1, 2}, {6, 4, 5}}, 6) == mismatch);
}

TEST_CASE("a crop lies in its input; at load a scalar start is 0 and a scalar length its most") {
  const Shape x{1, 4, 6};
  CHECK(planned(Crop{3, 1, 1, 5}, {x}) == "1x5");
  CHECK(planned(Crop{3, 1, 2, 5}, {x}) == mismatch);
  CHECK(planned(Crop{3, 2, 1, 5}, {x}) == mismatch);
  CHECK(planned(Crop{0, 0, 0, 5}, {x}) == mismatch);

  const ScalarId s{0};
  GraphBuilder builder = one_node(Crop{s, 2, 4, s}, {x}, 1);
  builder.scalar({-1, 3});
  CHECK(planned(builder) == "4x3");
  builder.graph().scalars[s] = {2, 100};
  CHECK(planned(builder) == "4x4");

  const Built built(builder);
  const auto in_a_run = [&](std::int64_t value) {
    return outcome_of([&] { plan_decode(built.loaded.graph, std::vector<Size>{{6, 6}}, {value}); });
  };
  CHECK(in_a_run(2) == "ok");
  CHECK_CONTAINS(in_a_run(3), "geometry_mismatch: node 0 (crop)");
  CHECK_CONTAINS(in_a_run(-1), "a crop of length 4 from -1");
}

}  // namespace wai::test
