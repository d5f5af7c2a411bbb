#include "bounds/parameters.hpp"

#include <limits>

#include "bounds/weights.hpp"

namespace wai::bounds {
namespace {

constexpr Range signed_32{std::numeric_limits<std::int32_t>::min(),
                          std::numeric_limits<std::int32_t>::max()};
constexpr Range shifts_to_63{0, 63};

// Each overload tests its conditions in key order.
class Conditions {
 public:
  explicit Conditions(Range weights) : weights_(weights) {}

  void operator()(const whg1::Conv& op) {
    test("conv.w", weights_, signed_32);
    test(op.requant);
  }

  void operator()(const whg1::ConvTranspose& op) {
    test("convT.w", weights_, signed_32);
    test(op.requant);
  }

  void operator()(const OneOf<whg1::Rescale, whg1::Mul, whg1::Gram, whg1::Apply> auto& op) {
    test(op.requant);
  }

  void operator()(const whg1::Chscale& op) {
    test("rq.m", extremes(op.multipliers), signed_32);
    test("rq.s", {op.shift, op.shift}, shifts_to_63);
  }

  void operator()(const whg1::Igdn& op) {
    test("igdn.frac", {op.result_shift, op.result_shift}, shifts_to_63);
    test("igdn.gamma", weights_, signed_32);
    test("igdn.gf", {op.gamma_shift, op.gamma_shift}, shifts_to_63);
  }

  void operator()(const whg1::Leaky& op) { test("leaky.a", {op.slope, op.slope}, signed_32); }

  void operator()(const whg1::NoParameters auto& /*op*/) {}
  void operator()(
      const OneOf<whg1::Lut16, whg1::Split, whg1::PixelShuffle, whg1::PixelUnshuffle, whg1::Clamp,
                  whg1::PadRep, whg1::Crop, whg1::SubposSplit, whg1::SubposMerge, whg1::Fill,
                  whg1::LayernormC, whg1::L2norm, whg1::Elu> auto& /*op*/) {}

  std::vector<BrokenParameter> broken() && { return std::move(broken_); }

 private:
  void test(std::string_view key, Range values, Range allowed) {
    if (!allowed.holds(values.hi)) {
      broken_.push_back({std::string(key), values.hi, allowed});
    } else if (!allowed.holds(values.lo)) {
      broken_.push_back({std::string(key), values.lo, allowed});
    }
  }

  void test(const whg1::Requant& rq) {
    if (rq.bias_kind == whg1::BiasKind::post) test("rq.b", extremes(rq.biases), signed_32);
    if (rq.multiplier_spread != whg1::Spread::none) {
      test("rq.m", extremes(rq.multipliers), signed_32);
    }
    test("rq.s", extremes(rq.shifts), shifts_to_63);
  }

  Range weights_;
  std::vector<BrokenParameter> broken_;
};

}  // namespace

std::vector<BrokenParameter> broken_parameters(const whg1::Operator& op,
                                               const std::optional<Range>& weights) {
  Conditions conditions(weights.value_or(Range{}));
  std::visit(conditions, op);
  return std::move(conditions).broken();
}

}  // namespace wai::bounds
