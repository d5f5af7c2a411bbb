// The one table that leads from a stage vector's `op` to its function in stage/.
#include <fmt/format.h>

#include "certifier/bytes/limits.hpp"
#include "certifier/conformance/answer.hpp"
#include "certifier/conformance/conformance.hpp"
#include "certifier/conformance/vector.hpp"
#include "certifier/run/request.hpp"
#include "certifier/stage/predictors.hpp"
#include "certifier/stage/rans64.hpp"
#include "whg1/eval/cost.hpp"

namespace wai::certifier::conformance {
namespace {

using json::Value;

Int128 wide_integer(const Value& value) {
  const auto number = bounds::Number::parse(canonical_digits(value));
  if (!number || !number->is_small())
    value.refuse("it must be an integer of 128 signed bits at most, as a string of decimal digits");
  return number->small();
}

auto list_of(const Value& list, const auto& read_item) {
  std::vector<decltype(read_item(list))> items;
  for (const Value item : list.items()) items.push_back(read_item(item));
  return items;
}

// One object of a stage vector. Only the members that are asked for are looked at.
class Members {
 public:
  Members(VectorLine& line, const Value& object) : line_(&line), object_(object) {
    object.expect(json::Kind::object);
  }

  Value at(std::string_view key) const { return object_.at(key); }
  Value numeric(std::string_view key) const { return line_->with_integers(at(key)); }

  bool says(std::string_view key, std::string_view word) const { return at(key).string() == word; }
  Int128 integer(std::string_view key) const { return wide_integer(numeric(key)); }
  stage::Clamp clamp() const { return {integer("lo"), integer("hi")}; }
  stage::Integers integers(std::string_view key) const { return integers_in(numeric(key)); }
  std::vector<stage::Integers> rows(std::string_view key) const {
    return list_of(numeric(key), integers_in);
  }
  whg1::Tensor tensor(std::string_view key) const { return read_tensor(numeric(key)); }
  std::vector<std::uint8_t> bytes(std::string_view key) const { return line_->bytes_of(at(key)); }
  std::vector<Members> objects(std::string_view key) const {
    return list_of(at(key), [&](const Value& item) { return Members(*line_, item); });
  }

 private:
  static stage::Integers integers_in(const Value& list) { return list_of(list, wide_integer); }

  VectorLine* line_;
  Value object_;
};

struct StageVector {
  Members in;
  Members modes;
  stage::CheckCount check_count;
  std::size_t bytes;  // of its line
};

template <class Result>
Answer answer_of(std::string_view member, stage::OrRefusal<Result> result) {
  if (const auto* refusal = std::get_if<stage::StageRefusal>(&result))
    return Refused{name_of(refusal->code), refusal->at};
  return Completed{member, std::get<Result>(std::move(result))};
}

Answer dequantize(const StageVector& vector) {
  const Members& in = vector.in;
  return answer_of("value",
                   stage::dequantize(in.integer("sym"), in.integer("f"), in.integer("base")));
}

Answer bucket(const StageVector& vector) {
  const auto find = vector.modes.says("bucket", "ceil") ? stage::bucket_ceil : stage::bucket_floor;
  return answer_of("index", find(vector.in.integer("sigma"), vector.in.integers("edges")));
}

Answer coded(const StageVector& vector) {
  return Completed{"coded", stage::is_coded(vector.in.integer("v"), vector.in.integer("thr"))};
}

Answer scale_index(const StageVector& vector) {
  const Members& in = vector.in;
  return answer_of("index", stage::scale_index(in.integer("v"), in.integer("s"), in.integer("n")));
}

Answer block_stat(const StageVector& vector) {
  const Members& in = vector.in;
  return answer_of("out",
                   stage::block_stat(in.tensor("x"), in.integer("b"), in.integer("s"), in.clamp()));
}

Answer band_lookup(const StageVector& vector) {
  const Members& in = vector.in;
  return answer_of("value", stage::band_lookup(in.integer("v"), in.integers("edges"),
                                               in.rows("table"), in.integer("row")));
}

Answer residual_step(const StageVector& vector) {
  const Members& in = vector.in;
  return answer_of("value", stage::residual_step(in.integer("pred"), in.integer("r"),
                                                 in.integer("q"), in.clamp()));
}

Answer mc_predict(const StageVector& vector) {
  const Members& in = vector.in;
  return answer_of(
      "value",
      stage::mc_predict(in.tensor("frame"), in.integer("c"), {in.integer("y"), in.integer("x")},
                        {in.integer("dy"), in.integer("dx")}, in.integer("precision")));
}

Answer up2_predict(const StageVector& vector) {
  const Members& in = vector.in;
  return answer_of("out",
                   stage::up2_predict(in.tensor("prev"), in.integer("d0"), in.integer("d1")));
}

Answer rate_predict(const StageVector& vector) {
  const Members& in = vector.in;
  return answer_of("out", stage::rate_predict(in.tensor("prev"),
                                              {in.integer("rate_num"), in.integer("rate_den")},
                                              in.integer("d0"), vector.check_count));
}

Answer coding_order(const StageVector& vector) {
  using enum stage::Positions;
  const Members& in = vector.in;
  const whg1::Tensor empty = read_shape(in.numeric("shape"));
  const stage::Positions positions =
      in.says("order", "raster") ? all : (in.at("anchor").boolean() ? anchors : others);
  return Completed{"indices",
                   stage::coding_order(empty.channels, empty.size, positions, vector.check_count)};
}

Answer rans64_decode(const StageVector& vector) {
  using stage::RansModes;
  const Members& modes = vector.modes;
  constexpr auto escapes = std::to_array<std::string_view>({"lenient", "strict"});
  const Value escape = modes.at("escape");
  const bool is_strict = position_among(escapes, escape.string(), escape, "escape") == 1;
  const RansModes chosen{
      modes.says("table", "t4097") ? RansModes::Tables::t4097 : RansModes::Tables::t65537,
      modes.says("end", "canonical") ? RansModes::End::canonical : RansModes::End::lenient,
      is_strict ? std::optional(modes.clamp()) : std::nullopt};
  std::vector<stage::RansTable> tables;
  for (const Members& table : vector.in.objects("tables"))
    tables.push_back({table.integers("cdf"), table.integer("offset")});
  return answer_of("symbols", stage::rans64_decode(vector.in.bytes("stream"), tables,
                                                   vector.in.integers("reads"), chosen));
}

Answer mans_decode(const StageVector& vector) {
  const Members& in = vector.in;
  const std::vector<std::uint8_t> memory = in.bytes("memory");
  if (in.says("mode", "sgm")) {
    stage::SgmModel model{in.rows("pmf"), in.integers("bounds"), {}};
    for (const Members& span : in.objects("spans"))
      model.spans.push_back(
          {list_of(span.at("mask"), std::mem_fn(&Value::boolean)), span.integers("sigma")});
    return answer_of("symbols", stage::mans_decode(memory, model));
  }
  for (const Value length : in.at("lengths").items()) {
    if (wide_integer(length) < 0) length.refuse("a length cannot be negative");
  }
  const auto check_count = [&](UInt128 count) {
    if (count > UInt128{limits::symbols_per_byte} * vector.bytes) {
      in.at("lengths").refuse(
          fmt::format("the spans go on without reading a bit, past this program's limit of {} "
                      "symbols for each byte of the line",
                      limits::symbols_per_byte));
    }
    vector.check_count(count);
  };
  return answer_of("symbols", stage::mans_decode(memory, {in.rows("rows"), in.integers("lengths")},
                                                 check_count));
}

struct StageOperator {
  std::string_view name;
  Answer (*answer)(const StageVector&);
};

constexpr auto stage_operators = std::to_array<StageOperator>({
    {"dequantize", dequantize},
    {"bucket", bucket},
    {"coded", coded},
    {"scale_index", scale_index},
    {"block_stat", block_stat},
    {"band_lookup", band_lookup},
    {"residual_step", residual_step},
    {"mc_predict", mc_predict},
    {"up2_predict", up2_predict},
    {"rate_predict", rate_predict},
    {"coding_order", coding_order},
    {"rans64_decode", rans64_decode},
    {"mans_decode", mans_decode},
});

const StageOperator& operator_named(const Value& op) {
  std::array<std::string_view, stage_operators.size()> names;
  std::ranges::transform(stage_operators, names.begin(), &StageOperator::name);
  return stage_operators.at(position_among(names, op.string(), op, "stage operator"));
}

}  // namespace

void judge_stage_vector(VectorLine& line, const whg1::Cost& limit,
                        std::vector<report::Finding>& differences) {
  const Value root = line.root();
  const StageOperator& op = operator_named(root.at("op"));
  const auto check_count = [&](UInt128 count) {
    check_cost({count, count * sizeof(std::int64_t), count}, limit, "the decode needs");
  };
  const Answer answer =
      op.answer({{line, root.at("in")}, {line, root.at("modes")}, check_count, line.size()});
  line.set_member(root, "expect", [&] { return json_of(answer); });

  const auto* completed = std::get_if<Completed>(&answer);

  Difference difference = compare_expect(stage_rule, root, answer, "the result");
  if (const auto expect = root.find("expect")) line.with_integers(*expect);
  if (!difference) {
    difference = compare_member(stage_rule, root, "expect", [&](const Value& expect) {
      allow_only(expect, completed ? std::vector{completed->member}
                                   : std::vector<std::string_view>{"at", "refuse"});
      return Difference();
    });
  }
  if (difference) differences.push_back(std::move(*difference));
}

}  // namespace wai::certifier::conformance
