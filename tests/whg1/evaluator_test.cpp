// What the conformance vectors cannot show: the observer, the cost, and the checked arithmetic.
#include <doctest/doctest.h>

#include <map>

#include "tests/support/files.hpp"
#include "tests/support/graphs.hpp"
#include "whg1/eval/decoder.hpp"
#include "whg1/eval/exact.hpp"

namespace wai::test {
namespace {

using namespace whg1;
using Values = std::vector<std::int64_t>;

Tensor row_of(Values values) {
  return {1, {1, static_cast<std::uint32_t>(values.size())}, std::move(values)};
}

struct Watcher final : Observer {
  std::map<Key, std::vector<Int128>> seen;
  void intermediate(Key key, std::uint32_t /*channel*/, Int128 value) override {
    seen[key].push_back(value);
  }
  bool saw(Key key, const std::vector<Int128>& values) { return seen[key] == values; }
};

Built dot_product(const Values& weights, Width width, Requant::Channel rq = {}) {
  GraphBuilder builder;
  builder.input(1, any_element);
  builder.then(Conv{.columns = {static_cast<std::uint32_t>(weights.size())},
                    .requant = requant_of(builder, rq),
                    .weights = array_of(builder, weights, width)});
  return Built(builder);
}

// The output is the input plus the last output, which starts at 7.
Built running_total() {
  GraphBuilder builder;
  const TensorId x = builder.input(1, {0, 100}, {1, 2});
  builder.node(Add{}, {x, builder.input(1, any_element, {1, 2})}, 1);
  builder.set_policy(builder.last(), Policy::check, {0, 50});
  builder.scalar({-1, 1});
  builder.graph().inputs[1].kind = InputKind::state;
  builder.graph().inputs[1].initial = 7;
  return Built(builder);
}

}  // namespace

TEST_CASE("a sum shows its extreme terms, and its extreme partial sums over all orders") {
  for (const Width width : {Width::i8, Width::i64}) {
    const Built built = dot_product({2, -3, 4, 1}, width, {3, 2, Rounding::half_up, -100});
    Watcher watcher;
    const auto outputs =
        Decoder(built.loaded.graph, default_cost_limit).decode({{row_of({5, 6, 7, -1})}}, watcher);
    // The terms are 10, -18, 28 and -1.
    CHECK(watcher.saw(Key::conv_term, {-18, 28}));
    CHECK(watcher.saw(Key::conv_acc, {-119, 38}));
    CHECK(watcher.saw(Key::rq_t, {-81}));
    CHECK(watcher.saw(Key::rq_p, {-243, -241}));
    CHECK(outputs[0].data == Values{-61});
  }
}

TEST_CASE("sums stay exact on both sides of where they leave machine words") {
  const Built built = dot_product({-128, -128, -128, -128}, Width::i8, {.shift = 20});
  for (const std::int64_t power : {1LL << 53, 1LL << 54, 1LL << 55, 1LL << 62}) {
    for (const std::int64_t x : {power - 1, power, 1 - power, -power, -power - 1}) {
      const auto outputs =
          Decoder(built.loaded.graph, default_cost_limit).decode({{row_of({x, x, x, x})}});
      CHECK(outputs[0].data[0] == static_cast<std::int64_t>((Int128{x} * -512) >> 20));
    }
  }
}

TEST_CASE("a state starts at init, follows completed decodes, and survives refused ones") {
  const Built built = running_total();
  Decoder decoder(built.loaded.graph, default_cost_limit);
  const auto decode = [&](const Values& x) { return decoder.decode({{row_of(x)}, {0}})[0].data; };
  CHECK_CONTAINS(outcome_of([&] { decode({44}); }), "field_range: node 0 (add)");
  CHECK(decode({1, 2}) == Values{8, 9});
  CHECK_CONTAINS(outcome_of([&] { decode({0, 42}); }), "element [0][0][1] is 51");
  CHECK_CONTAINS(outcome_of([&] { decode({1}); }), "geometry_mismatch");
  CHECK(decode({10, 41}) == Values{18, 50});
}

TEST_CASE("a decode is refused by the first step that it breaks") {
  const Built built = running_total();
  const auto refusal = [&](const Request& request) {
    return outcome_of([&] { Decoder(built.loaded.graph, default_cost_limit).decode(request); });
  };
  CHECK_CONTAINS(refusal({}), "model_mismatch: the number of data inputs is 0");
  CHECK_CONTAINS(refusal({{{2, {9, 9}}}}), "model_mismatch: input 0: its channel count is 2");
  CHECK_CONTAINS(refusal({{{1, {0, 9}}}}), "model_mismatch: input 0: it is 0x9");
  CHECK_CONTAINS(refusal({{row_of({1, 2, 3})}}), "too_large: input 0: it is 1x3");
  CHECK(refusal({{{1, {1, 2}, {1}}}}) == "input 0: its data does not fill its shape");
  CHECK_CONTAINS(refusal({{row_of({-1})}}), "model_mismatch: the number of scalars is 0");
  CHECK_CONTAINS(refusal({{row_of({-1})}, {2}}), "field_range: scalar 0: 2 is outside [-1, 1]");
  CHECK_CONTAINS(refusal({{row_of({-1})}, {1}}), "field_range: input 0: element [0][0][0] is -1");
}

TEST_CASE("a tensor counts toward memory only until its last use") {
  GraphBuilder builder;
  builder.input(2, {0, 1}, {5, 10});
  for (int i = 0; i < 50; ++i) builder.then(Relu{});
  const Built built(builder);
  const Cost cost = cost_of(built.loaded.graph, built.loaded.plan);
  CHECK((cost.peak_bytes == 2 * 100 * 8));
  CHECK((cost.output_elements == 100));

  const Request request{{{2, {5, 10}, Values(100)}}};
  const auto within = [&](const Cost& limit) {
    return outcome_of([&] { Decoder(built.loaded.graph, limit).decode(request); });
  };
  CHECK(within(cost) == "ok");
  CHECK_CONTAINS(within({cost.operations - 1, 1600, 100}), "--max-operations");
  CHECK_CONTAINS(within({cost.operations, 1599, 100}), "--max-memory");
  CHECK_CONTAINS(within({cost.operations, 1600, 99}), "--max-output");
}

TEST_CASE("a tiny file that asks for 10^11 operations is refused at once, with no standard code") {
  GraphBuilder builder;
  builder.input(1, {0, 1}, {1, 1});
  builder.then(Fill{1}, 4096);
  const TensorId x = builder.then(PadRep{80});
  builder.node(Gram{1, requant_of(builder)}, {x, x}, 4096);
  const Built built(builder);
  CHECK(built.file.size() < 300);
  const std::string refusal =
      outcome_of([&] { Decoder(built.loaded.graph, default_cost_limit).decode({{row_of({1})}}); });
  CHECK_MESSAGE(refusal.starts_with("the decode needs 1078"), refusal);
}

TEST_CASE("the evaluator's arithmetic throws where it would wrap") {
  const Exact most = std::numeric_limits<Int128>::max();
  CHECK_THROWS_AS(most + 1, Overflow);
  CHECK_THROWS_AS(-most - 2, Overflow);
  CHECK_THROWS_AS(-(-most - 1), Overflow);
  CHECK_THROWS_AS(Exact(Int128{1} << 64) * (Int128{1} << 63), Overflow);
  CHECK_THROWS_AS((Exact(int64_max) + 1).element(), Overflow);
  CHECK_THROWS_AS(quotient(-1, 1), Bug);
  CHECK_THROWS_AS(floor_root(-1), Bug);
  CHECK(Exact(int64_min).element() == int64_min);
}

TEST_CASE("roots are exact next to large squares, and each rounding treats a tie its own way") {
  for (const Int128 root : {Int128{1}, Int128{94906267}, Int128{int64_max}, Int128{13} << 59}) {
    CHECK((floor_root(root * root - 1) == root - 1));
    CHECK((floor_root(root * root) == root));
    CHECK((floor_root(root * root + 2 * root) == root));
  }
  const auto quarters = [](Rounding rounding) {
    Values results;
    for (const int value : {-7, -6, -2, 1, 2, 3, 6}) {
      results.push_back(rounded(value, 2, rounding).element());
    }
    return results;
  };
  CHECK(quarters(Rounding::floor) == Values{-2, -2, -1, 0, 0, 0, 1});
  CHECK(quarters(Rounding::half_up) == Values{-2, -1, 0, 0, 1, 1, 2});
  CHECK(quarters(Rounding::half_even) == Values{-2, -2, 0, 0, 0, 1, 2});
}

}  // namespace wai::test
