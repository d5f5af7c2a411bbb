// Audits of graphs that are too large to be decoded, or to be worked on all at once.
#include <doctest/doctest.h>

#include <atomic>

#include "certifier/audit/audit.hpp"
#include "certifier/disk/open.hpp"
#include "certifier/target/built_in.hpp"
#include "tests/support/graphs.hpp"
#include "tests/support/program.hpp"

namespace wai::test {
namespace {

using namespace whg1;

Conv pointwise(GraphBuilder& builder, const std::vector<std::int64_t>& weights,
               std::uint32_t outputs = 1) {
  return {.out_channels = outputs,
          .requant = requant_of(builder),
          .weights = builder.array(weights, Width::i16)};
}

Crop last_element(std::int64_t side) { return {side - 1, side - 1, 1, 1}; }

// Relus and then a conv. In x86-avx2's sum of two products, 255 * (125 + 76) passes 16 bits.
GraphBuilder chain_to(const std::vector<std::int64_t>& weights, std::size_t relus) {
  GraphBuilder builder;
  builder.input(2, {0, 255});
  for (std::size_t i = 0; i < relus; ++i) builder.then(Relu());
  builder.then(pointwise(builder, weights), 1);
  return builder;
}

// Its conv would pass that sum too, but a check refuses every decode.
GraphBuilder always_refused(std::uint32_t side) {
  GraphBuilder builder;
  const TensorId x = builder.input(2, {0, 255}, {side, side});
  const TensorId sum = builder.then(pointwise(builder, {125, 76}), 1);
  // x - x is 0, which no interval shows.
  const TensorId negated = builder.node(Rescale{requant_of(builder, {-1})}, {x}, 2);
  builder.set_policy(builder.node(Add(), {x, negated}, 2), Policy::check, {1, 255});
  builder.node(last_element(side), {sum}, 1);
  return builder;
}

struct Folder : Scratch {
  explicit Folder(GraphBuilder builder) {
    write(*this / "g.whg1", text_of(std::move(builder).finish().joined()));
  }
  Result audit(const std::string& flags) const {
    return shell("wai-certify audit g.whg1 --target " + flags, path());
  }
  certifier::Model model() const {
    certifier::Files files;
    return certifier::Model(open_set(read_named_file(*this / "g.whg1", files), {}, {}, files).set);
  }
};

}  // namespace

TEST_CASE("audit: a graph is refuted although its only valid input is as large as can be") {
  for (const bool crops_first : {false, true}) {
    CAPTURE(crops_first);
    GraphBuilder builder;
    builder.input(1, {0, 255}, {8192, 8192});
    builder.then(PixelUnshuffle{2}, 4);
    if (crops_first) builder.then(last_element(4096));
    builder.then(pointwise(builder, {0, 125, 35, 76}), 1);
    if (!crops_first) builder.then(last_element(4096));
    const Result result = Folder(std::move(builder)).audit("x86-avx2");
    CHECK(result.status == 1);
    CHECK_CONTAINS(result.out, "51255");
  }
}

TEST_CASE("audit: the witness of a field is a whole input, which `run` replays") {
  // 1,100 by 1,100 elements are more than the search decodes. The one product that passes 32 bits
  // is 2^20 * 2^11.
  GraphBuilder builder;
  builder.input(1, {1, 1 << 20}, {1100, 1100});
  builder.then(Crop{1000, 1099, 100, 1});
  builder.then(pointwise(builder, {1 << 11}), 1);
  const Folder folder(std::move(builder));
  REQUIRE(folder.audit("acc32 --witness-dir w").status == 1);
  const Result replayed =
      shell("wai-certify run g.whg1 --input w/graph-node1-accumulator.json --trace", folder.path());
  CHECK(replayed.status == 0);
  CHECK_CONTAINS(replayed.out, R"("conv.acc":{"bits":"33","hi":"2147483648")");
  // The same again, and not a second file.
  const std::size_t files = entries_of(folder / "w").size();
  CHECK(folder.audit("acc32 --witness-dir w").status == 1);
  CHECK(entries_of(folder / "w").size() == files);
}

TEST_CASE("audit: a field is no witness if a check elsewhere refuses every decode") {
  CHECK(Folder(always_refused(600)).audit("x86-avx2 --time-limit 1").status == 3);
}

TEST_CASE("audit: a thorough search of an open node goes on until the time is up") {
  const certifier::Model model = Folder(always_refused(2)).model();
  const audit::Target target = audit::read_target(audit::built_in_target("x86-avx2"));
  const auto looks_at_the_clock = [&](audit::Depth depth, std::uint64_t most) {
    std::atomic<std::uint64_t> looks = 0;
    audit::Settings settings{.share = 1e-5, .depth = depth};
    settings.effort.expired = [&] { return ++looks > most; };
    CHECK_FALSE(report::all_hold(audit_model(model, {}, target, {}, settings).findings));
    return looks.load();
  };
  const std::uint64_t most = 4 * looks_at_the_clock(audit::Depth::every_node, UINT64_MAX);
  CHECK(looks_at_the_clock(audit::Depth::time_limit, most) > most);
}

TEST_CASE("audit: the last node of a long graph is judged, whether it holds or not") {
  constexpr std::size_t relus = 9000;
  CHECK(Folder(chain_to({64, 64}, relus)).audit("x86-avx2").status == 0);
  const Result by_search = Folder(chain_to({125, 76}, relus)).audit("x86-avx2");
  CHECK(by_search.status == 1);
  CHECK_CONTAINS(by_search.out, "at node 9000 (conv) a few products overflow");

  // A weight is looked at first, so the work ends before most other nodes.
  const Folder wide(chain_to({300, 1}, relus));
  const Result by_weight = wide.audit("x86-avx2");
  CHECK(by_weight.status == 1);
  CHECK_CONTAINS(by_weight.out, "at node 9000 (conv) a weight is too large");
  CHECK_CONTAINS(by_weight.out,
                 "of 9001 nodes were left open, since the verdict was settled; --thorough");
  const Result thorough = wide.audit("x86-avx2 --thorough");
  CHECK(thorough.status == 1);
  CHECK_FALSE(contains(thorough.out, "left open"));
}

TEST_CASE("audit: terms cancel in a proof behind more channels than its forms can pass through") {
  constexpr std::uint32_t channels = 1024;
  GraphBuilder builder;
  builder.input(channels, {0, 255});
  for (int i = 0; i < 40; ++i) builder.then(Relu());
  const TensorId x = builder.last();
  builder.node(Add(), {x, builder.then(Rescale{requant_of(builder, {-1})})}, channels);
  // By intervals alone, the sum times this multiplier takes 43 bits.
  Conv sum = pointwise(builder, std::vector<std::int64_t>(channels, 127));
  sum.requant = requant_of(builder, {100'000});
  builder.then(sum, 1);
  CHECK(Folder(std::move(builder)).audit("acc32").status == 0);
}

TEST_CASE("audit: a node that the time left unjudged never counts as holding") {
  const Folder folder(chain_to({300, 1}, 9000));
  for (const char* flags : {"x86-avx2", "x86-avx2 --headroom 1", "x86-avx2 --target cmsis-nn"}) {
    CAPTURE(flags);
    CHECK(folder.audit(flags + std::string(" --time-limit 0")).status == 3);
  }
  CHECK_CONTAINS(folder.audit("x86-avx2 --time-limit 0").out, "of 9001 nodes were left open.");
}

TEST_CASE(
    "audit: wherever the clock stops, a graph whose last multiplier is too long does not hold") {
  constexpr std::uint32_t channels = 64;
  constexpr std::uint32_t rows = 70;
  const audit::Target target = audit::read_target(audit::built_in_target("ethos-u85"));
  const auto holds = [&](std::int64_t last_multiplier, std::uint64_t looks_at_the_clock) {
    GraphBuilder builder;
    builder.input(channels, {0, 1 << 20});
    std::vector<std::int64_t> multipliers(std::size_t{channels} * rows, 1 << 10);
    multipliers.back() = last_multiplier;
    builder.then(Chscale{builder.scalar({0, rows - 1}), rows, Rounding::half_up, 10,
                         builder.array(multipliers, Width::i64)});
    builder.set_policy(builder.last(), Policy::saturate, {0, 1 << 20});
    const certifier::Model model = Folder(std::move(builder)).model();
    audit::Settings settings{.share = 1e-3};
    settings.effort.expired = [looks = std::make_shared<std::uint64_t>(0), looks_at_the_clock] {
      return ++*looks > looks_at_the_clock;
    };
    return report::all_hold(audit_model(model, {}, target, {}, settings).findings);
  };
  CHECK(holds(1 << 10, 1'000'000));
  // It is odd, and too long for the target.
  for (const std::uint64_t looks : {0, 3, 100, 300, 1'000'000})
    CHECK_FALSE(holds((std::int64_t{1} << 40) + 1, looks));
}

}  // namespace wai::test
