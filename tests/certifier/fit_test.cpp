// On small random graphs and all their inputs, what `fit` says is true.
#include "certifier/fit/fit.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include "certifier/target/built_in.hpp"
#include "tests/support/graphs.hpp"
#include "tests/support/small_network.hpp"
#include "whg1/writer.hpp"

namespace wai::test {
namespace {

using bounds::Interval;
using report::Outcome;
using whg1::Policy;

certifier::Model lone_model(Bytes bytes) {
  return certifier::Model(certifier::set_of_lone_file({"model", certifier::Blob::copy_of(bytes)}));
}

void add_random_node(whg1::GraphBuilder& builder, Random& random, std::int64_t scale) {
  const auto newest = builder.last().value;
  const TensorId x{random.one_in(3) ? random.between(1, newest) : newest};
  const TensorId y{random.between(1, newest)};
  switch (random.between(0, 7)) {
    case 0:
      builder.node(whg1::Add{}, {x, y}, 2);
      break;
    case 1:
      builder.node(whg1::Relu{}, {x}, 2);
      break;
    case 2:
      builder.node(whg1::Abs{}, {x}, 2);
      break;
    case 3:
      builder.node(whg1::Leaky{random.in({-2, 3}), random.between(0, 2)}, {x}, 2);
      break;
    default:
      builder.node(
          whg1::Conv{
              .out_channels = 2,
              .requant = requant_of(builder, {1, random.between(0, 2),
                                              static_cast<whg1::Rounding>(random.between(0, 2))}),
              .weights = array_of(builder, {random.in({-5, 5}), random.in({-5, 5}),
                                            random.in({-5, 5}), random.in({-5, 5})})},
          {x}, 2);
  }
  if (random.one_in(12)) {
    builder.set_policy(
        builder.last(), random.pick({Policy::saturate, Policy::check}),
        {-scale * random.pick({0, 3, 30, 3000}), scale * random.pick({3, 30, 3000})});
  }
}

// Its 25 inputs are scaled up, and then pass through nodes that fork and join.
whg1::Pieces scaled_graph(std::uint64_t seed, std::int64_t scale) {
  Random random(seed);
  whg1::GraphBuilder builder;
  const std::int64_t least = random.pick({-2, -1, 0});
  builder.input(2, {least, least + 4}, {1, 1});
  builder.then(whg1::Rescale{requant_of(builder, {scale})});
  for (std::uint32_t nodes = random.between(3, 10); nodes > 0; --nodes)
    add_random_node(builder, random, scale);
  if (!random.one_in(4)) {
    builder.then(whg1::Conv{.requant = requant_of(builder),
                            .weights = array_of(builder, {random.in({-7, 7}), random.in({-7, 7})})},
                 1);
  }
  builder.graph().outputs = {builder.last(), {random.between(1, builder.last().value)}};
  return std::move(builder).finish();
}

// Its widest certified interval lies just past 32 bits.
whg1::Pieces graph_near_32_bits(std::uint64_t seed) {
  constexpr std::int64_t trial = 1024;
  const whg1::Pieces file = scaled_graph(seed, trial);
  bounds::Number widest = trial;
  for (const bounds::NodeBounds& node : bounds::bound_graph(whg1::load_graph(file))) {
    for (const auto& [key, interval] : node.intermediates)
      widest = max(widest, interval.magnitude());
    widest = max(widest, node.outputs.front().result.magnitude());
  }
  const Int128 percent = Random(seed).in({99, seed % 4 == 0 ? 300 : 115});
  return scaled_graph(seed,
                      static_cast<std::int64_t>((percent << 31U) * trial / 100 / widest.small()));
}

// All that a graph does on every input.
struct Enumerated : whg1::Observer {
  explicit Enumerated(const whg1::Graph& graph) {
    for_each_request(graph, [&](const whg1::Request& request) {
      try {
        outputs.push_back(whg1::Decoder(graph, whg1::default_cost_limit).decode(request, *this));
      } catch (const Refusal&) {
        outputs.emplace_back();
        refuses = true;
      }
    });
  }

  void intermediate(whg1::Key key, std::uint32_t /*channel*/, Int128 value) override {
    if (key != whg1::Key::rq_p) narrow.add(Interval::point(value));
  }
  void stored(TensorId tensor, const whg1::Tensor& values) override {
    const auto [lo, hi] = std::ranges::minmax(values.data);
    Range& range = ranges.try_emplace(tensor, Range{lo, hi}).first->second;
    range = range.joined({lo, hi});
    narrow.add(Interval::of(range));
  }

  std::vector<std::vector<whg1::Tensor>> outputs;
  std::map<TensorId, Range> ranges;
  bounds::Hull narrow;  // all that acc32 limits to 32 bits
  bool refuses = false;
};

bool meets_acc32(const whg1::LoadedGraph& loaded) {
  return meets(loaded.graph, bounds::bound_graph(loaded), bounds::Profile::acc32);
}

// With the narrowest policies that change nothing.
bool could_meet_acc32(whg1::LoadedGraph loaded, const Enumerated& truth) {
  for (const auto& [tensor, range] : truth.ranges) {
    loaded.graph.tensors[tensor].policy = Policy::saturate;
    loaded.graph.tensors[tensor].range = range;
  }
  return !truth.refuses && meets_acc32(loaded);
}

void require_needed_and_widest(const whg1::Graph& old, const whg1::LoadedGraph& fitted,
                               const report::Change& change) {
  const whg1::TensorDecl& before = old.tensors[change.tensor];
  if (before.policy != Policy::derived) return;
  whg1::LoadedGraph other = fitted;
  other.graph.tensors[change.tensor] = before;
  REQUIRE(!meets_acc32(other));
  const Interval result = tensor_intervals(other.graph, bounds::bound_graph(other))[change.tensor];
  for (const Range step : {Range{-1, 0}, Range{0, 1}}) {
    other = fitted;
    Range& range = other.graph.tensors[change.tensor].range;
    range = {range.lo + step.lo, range.hi + step.hi};
    REQUIRE((!result.holds(Interval::of(range)) || !meets_acc32(other)));
  }
}

fit::Options options_for(const audit::Goal& goal, bool allows_change) {
  return {.goal = goal, .allows_change = allows_change, .settings = {.share = 2e-5}};
}

bool is_harmless(const report::Report& report) {
  return std::ranges::all_of(report.changes.value(), &report::Change::is_harmless);
}

TEST_CASE("fit: a harmless repair changes no output, and what is written meets acc32") {
  const audit::Goal goal{audit::read_target(audit::built_in_target("acc32")), true};
  std::map<std::string, std::uint64_t> tally;
  const std::uint64_t count = cases(4000);
  for (std::uint64_t seed = 0; seed < count; ++seed) {
    INFO("seed ", seed);
    std::optional<certifier::Model> model;
    if (outcome_of(
            [&] { certify(model.emplace(lone_model(graph_near_32_bits(seed).joined()))); }) != "ok")
      continue;
    const whg1::LoadedGraph loaded = model->roles.front().load();
    const Enumerated truth(loaded.graph);
    const bool allows_change = seed % 3 == 0;
    const fit::Fitted fitted = fit::fit(*model, options_for(goal, allows_change));
    const Outcome outcome = fitted.report.outcome();
    REQUIRE(fitted.output.empty() == (outcome != Outcome::holds));
    if (outcome == Outcome::fails) REQUIRE(!could_meet_acc32(loaded, truth));
    if (outcome != Outcome::holds) {
      ++tally[std::string(name_of(outcome))];
      continue;
    }

    const certifier::Model out = lone_model(fitted.output.front().second->bytes());
    const whg1::LoadedGraph written = out.roles.front().load();
    const Enumerated now(written.graph);
    REQUIRE(meets_acc32(written));
    REQUIRE(now.narrow.interval().bits() <= Bits{32});
    REQUIRE((allows_change || is_harmless(fitted.report)));
    if (is_harmless(fitted.report)) REQUIRE(now.outputs == truth.outputs);
    REQUIRE(is_harmless(fitted.report) ==
            report::all_hold(check_fitted(*model, &out, options_for(goal, false), true).findings));
    for (const report::Change& change : fitted.report.changes.value())
      require_needed_and_widest(loaded.graph, written, change);
    if (!fitted.report.changes->empty()) ++tally[is_harmless(fitted.report) ? "harmless" : "cut"];
  }
  CHECK(tally["harmless"] > count / 4);

  CHECK(tally["cut"] > count / 20);
  CHECK(tally["fails"] > count / 20);
  CHECK(tally["undetermined"] < count / 10);
}

TEST_CASE("fit: --check accepts no policy that changes an output") {
  const audit::Goal goal{audit::read_target(audit::built_in_target("acc32")), true};
  std::uint64_t accepted = 0;
  const std::uint64_t count = cases(2000);
  for (std::uint64_t seed = 0; seed < count; ++seed) {
    INFO("seed ", seed);
    Random random(seed);
    const GeneratedGraph made = generate_graph(seed, Scale::tiny, 1 + seed % 4);
    const Enumerated truth(made.loaded.graph);
    whg1::Graph other = made.loaded.graph;
    for (const auto& [tensor, range] : truth.ranges) {
      if (!random.one_in(3)) continue;
      const std::int64_t lo = range.lo + random.pick({-99, -1, 0, 0, 1});
      other.tensors[tensor].policy =
          random.pick({Policy::derived, Policy::saturate, Policy::check});
      other.tensors[tensor].range =
          other.tensors[tensor].policy == Policy::derived
              ? Range()
              : Range{lo, std::max(lo, range.hi + random.pick({-1, 0, 0, 1, 99}))};
    }
    const certifier::Model out = lone_model(write_graph(other).joined());
    if (outcome_of([&] { certifier::require_runnable(out.roles.front().load()); }) != "ok" ||
        other.tensors == made.loaded.graph.tensors)
      continue;
    if (!report::all_hold(
            check_fitted(lone_model(made.file.joined()), &out, options_for(goal, false), false)
                .findings))
      continue;
    REQUIRE(Enumerated(other).outputs == truth.outputs);
    ++accepted;
  }
  CHECK(accepted > count / 20);
}

TEST_CASE("fit: what is written for a target keeps to its limits") {
  std::map<bool, std::uint64_t> repairs;
  const std::uint64_t count = cases(600);
  for (std::uint64_t seed = 0; seed < count; ++seed) {
    Random random(seed);
    const std::uint32_t bits = random.between(5, 8);
    const std::string text = fmt::format(
        R"({{"by_type": true, "tensor": "s14", "modes": [
             {{"activation": "s{}", "weight": "s8", "accumulator": "s13", "requant": "software"}},
             {{"activation": "s30", "weight": "s2", "accumulator": "s13", "requant": "software"}},
             {{"kinds": ["other"], "requant": "software"}}],
            "operators": {{"supported": ["conv", "rescale", "add", "relu", "abs", "leaky"]}}}})",
        bits);
    INFO("seed ", seed, ": ", text);
    const audit::Goal goal{audit::read_target(json::Document(text).root())};
    std::optional<certifier::Model> model;
    if (outcome_of([&] { certify(model.emplace(lone_model(scaled_graph(seed, 3).joined()))); }) !=
        "ok")
      continue;
    const fit::Fitted fitted = fit::fit(*model, options_for(goal, seed % 2 == 0));

    if (fitted.output.empty()) continue;
    const certifier::Model out = lone_model(fitted.output.front().second->bytes());
    const whg1::Graph written = out.roles.front().load().graph;
    const Enumerated now(written);
    REQUIRE(audit_model(out, {}, goal.target, {}, {.share = 2e-5}).outcome() ==
            Outcome(Outcome::holds));
    for (const auto& [tensor, range] : now.ranges) REQUIRE(Interval::of(range).bits() <= Bits{14});
    REQUIRE((seed % 2 == 0 || is_harmless(fitted.report)));
    if (is_harmless(fitted.report))
      REQUIRE(now.outputs == Enumerated(model->roles.front().load().graph).outputs);
    if (!fitted.report.changes->empty()) ++repairs[is_harmless(fitted.report)];
  }
  CHECK(repairs[true] > count / 100);
  CHECK(repairs[false] > count / 20);
}

}  // namespace
}  // namespace wai::test
