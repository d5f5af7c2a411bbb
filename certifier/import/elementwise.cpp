#include "certifier/import/elementwise.hpp"

namespace wai::importer {

whg1::Requant requant_of(Builder& graph, std::span<const Scale> scales, whg1::Rounding rounding) {
  std::vector<std::int64_t> multipliers;
  std::vector<std::int64_t> shifts;
  for (const Scale& scale : scales) {
    multipliers.push_back(scale.multiplier);
    shifts.push_back(scale.shift);
  }
  const whg1::Spread spread = scales.size() == 1 ? whg1::Spread::shared : whg1::Spread::per_channel;
  return {.rounding = rounding,
          .multiplier_spread = spread,
          .shift_spread = spread,
          .multipliers = graph.array(multipliers, whg1::Width::i32),
          .shifts = graph.array(shifts, whg1::Width::i8)};
}

TensorId rescale_operand(Builder& graph, TensorId x, std::uint32_t left_shift, Scale scale) {
  x = graph.affine(x, std::int64_t{1} << left_shift);
  return graph.add(whg1::Rescale{requant_of(graph, {&scale, 1}, whg1::Rounding::twice)}, {x},
                   graph.extent(x), {.duty = Duty::inner_step, .zero_bits = left_shift});
}

TensorId rescale(Builder& graph, TensorId x, Scale scale, const Output& y) {
  const TensorId result =
      graph.add(whg1::Rescale{requant_of(graph, {&scale, 1}, whg1::Rounding::twice)}, {x},
                graph.extent(x), {.duty = Duty::kernel, .zero_point = y.zero_point});
  graph.saturate(result, y.limits_less_zero_point());
  return result;
}

Value map(Builder& graph, Value x, const Output& y,
          const std::function<TensorId(TensorId)>& compute) {
  x.expect_computed();
  for (Value::Part& part : x.parts) {
    part.tensor = compute(part.tensor);
    graph.saturate(part.tensor, y.limits_less_zero_point());
  }
  x.type = y.type;
  x.offset = y.zero_point;
  return x;
}

Value look_up(Builder& graph, const Value& x, const Output& y,
              const std::function<std::int64_t(std::int64_t)>& result) {
  if (x.constant) {
    std::vector<std::int64_t> values;
    for (std::size_t i = 0; i < x.constant->array.size(); ++i)
      values.push_back(y.stored(result((*x.constant)[i])));
    return {.shape = x.shape,
            .type = y.type,
            .offset = y.zero_point,
            .constant = Integers{graph.array(values, whg1::Width::i8)}};
  }
  using whg1::Lut16;
  const std::span<std::uint8_t> table = graph.allocate({Lut16::entries, sizeof(std::int16_t)});
  for (std::int64_t q = x.type.lo; q <= x.type.hi; ++q) {
    const auto entry = static_cast<std::int16_t>(y.stored(result(q)) - y.zero_point);
    const auto index = static_cast<std::size_t>(Lut16::zero_entry + q - x.offset);
    std::memcpy(&table[index * sizeof(entry)], &entry, sizeof(entry));
  }
  const Lut16 op{whg1::no_exponent, whg1::no_exponent, {table, whg1::Width::i16}};
  return map(graph, x, y, [&](TensorId part) {
    return graph.add(op, {part}, graph.extent(part),
                     {.duty = Duty::kernel, .zero_point = y.zero_point});
  });
}

}  // namespace wai::importer
