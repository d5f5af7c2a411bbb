#include "tests/support/random_node.hpp"

namespace wai::test {
namespace {

using namespace whg1;

struct Shape {
  std::uint32_t channels = 1;
  Size size{};
  bool operator==(const Shape&) const = default;
};

IntArray noise_table() {
  static const std::vector<std::uint8_t> bytes = [] {
    Random random(16);
    std::vector<std::uint8_t> noise(2 * Lut16::entries);
    for (std::size_t i = 2; i < noise.size(); ++i) noise[i] = random.next() & 0xFFU;
    return noise;
  }();
  return {bytes, Width::i16};
}

// Each overload fills in an operator's parameters and inputs, and gives its output's channels.
class NodeMaker {
 public:
  NodeMaker(GraphBuilder& builder, const Plan& plan, Scale scale, Random& random)
      : builder_(builder), plan_(plan), tiny_(scale == Scale::tiny), random_(random) {}

  void add(Operator op) {
    const std::uint32_t channels = std::visit(*this, op);
    const TensorId first = builder_.node(op, inputs_, channels);
    for (TensorId id = first; id <= builder_.last(); ++id.value) {
      if (!random_.one_in(4)) continue;
      const Policy policy = random_.one_in(4) ? Policy::check : Policy::saturate;
      builder_.set_policy(id, policy, range());
    }
  }

  template <Convolution Op>
  std::uint32_t operator()(Op& op) {
    std::uint32_t depth = operand().channels;
    op.out_channels = count(3);
    for (Axis* axis : {&op.rows, &op.columns}) {
      *axis = {count(3), count(3), random_.between(0, 2) / (tiny_ ? 2 : 1)};
      if (std::same_as<Op, ConvTranspose>) axis->output_pad = random_.between(0, 1);
    }
    if constexpr (std::same_as<Op, Conv>) {
      op.groups = divisor(depth);
      op.out_channels = (op.groups == 1 ? op.out_channels : count(2)) * op.groups;
      depth /= op.groups;
    }
    const Width width = random_.pick({Width::i8, Width::i8, Width::i16, Width::i32, Width::i64});
    op.weights = array(op.out_channels * depth * op.rows.kernel * op.columns.kernel, width);
    op.requant = requant(op.out_channels, BiasKind::post);
    return op.out_channels;
  }

  std::uint32_t operator()(Rescale& op) {
    const std::uint32_t channels = operand().channels;
    op.requant = requant(channels, BiasKind::post);
    return channels;
  }

  std::uint32_t operator()(Mul& op) {
    const Shape x = operand();
    operand_like({random_.one_in(3) ? 1 : x.channels, x.size});
    op.requant = requant(x.channels, BiasKind::none);
    return x.channels;
  }

  std::uint32_t operator()(Chscale& op) {
    const std::uint32_t channels = operand().channels;
    op = {.rows = count(3), .rounding = rounding(), .shift = static_cast<std::uint8_t>(shift())};
    const std::uint32_t first_row = random_.between(0, op.rows - 1);
    op.scalar = builder_.scalar({first_row, random_.between(first_row, op.rows - 1)});
    op.multipliers = array(op.rows * channels, wide_width());
    return channels;
  }

  template <OneOf<Gram, Apply> Op>
  std::uint32_t operator()(Op& op) {
    const Shape y = operand();
    op.groups = divisor(y.channels);
    operand_like(std::same_as<Op, Gram> ? y : Shape{y.channels, {1, y.channels / op.groups}});
    std::swap(inputs_[0], inputs_[1]);
    op.requant = {.rounding = rounding(), .shifts = builder_.single(shift(), Width::i8)};
    return y.channels;
  }

  std::uint32_t operator()(Igdn& op) {
    const std::uint32_t channels = operand().channels;
    op = {shift(), shift(), array(channels * channels, wide_width()), array(channels, Width::i64)};
    return channels;
  }

  std::uint32_t operator()(LayernormC& op) {
    const std::uint32_t channels = operand().channels;
    op = {epsilon(), array(channels, wide_width()), array(channels, Width::i64)};
    return channels;
  }

  std::uint32_t operator()(L2norm& op) { return unary(op, {epsilon()}); }
  std::uint32_t operator()(Lut16& op) {
    return unary(op, {no_exponent, no_exponent, noise_table()});
  }
  std::uint32_t operator()(Clamp& op) { return unary(op, {range()}); }
  std::uint32_t operator()(Leaky& op) { return unary(op, {value(), std::min(shift(), 63U)}); }
  std::uint32_t operator()(Elu& op) { return unary(op, {value()}); }
  std::uint32_t operator()(PadRep& op) { return unary(op, {count(3)}); }
  std::uint32_t operator()(OneOf<Relu, Abs, Softmax, Sigmoid> auto& op) { return unary(op, {}); }
  std::uint32_t operator()(Add& /*op*/) { return operand_like(operand()).channels; }
  std::uint32_t operator()(ChunkAdd& /*op*/) { return operand(2).channels / 2; }

  std::uint32_t operator()(Concat& /*op*/) {
    const Shape x = operand();
    std::uint32_t channels = x.channels;
    for (auto more = count(2); more > 0; --more)
      channels += operand_like({count(2), x.size}).channels;
    return channels;
  }

  std::uint32_t operator()(Split& op) {
    const std::uint32_t channels = operand().channels;
    op.start = random_.between(0, channels - 1);
    return op.count = random_.between(1, channels - op.start);
  }

  std::uint32_t operator()(PixelShuffle& op) {
    op.factor = count(3);
    return operand(op.factor * op.factor).channels / (op.factor * op.factor);
  }

  std::uint32_t operator()(PixelUnshuffle& op) {
    op.factor = count(3);
    return operand(1, op.factor).channels * op.factor * op.factor;
  }

  std::uint32_t operator()(CropTo& /*op*/) {
    const Shape x = operand();
    operand_like({1, {random_.between(1, x.size.height), random_.between(1, x.size.width)}});
    return x.channels;
  }

  std::uint32_t operator()(Crop& op) {
    const Shape x = operand();
    const std::uint32_t top = random_.between(0, x.size.height - 1);
    const std::uint32_t left = random_.between(0, x.size.width - 1);
    op = {among({0, top}), among({0, left}), among({1, x.size.height - top}),
          among({1, x.size.width - left})};
    return x.channels;
  }

  std::uint32_t operator()(SubposSplit& op) {
    shuffle(op.order);
    return operand(1, 2).channels;
  }

  std::uint32_t operator()(SubposMerge& op) {
    shuffle(op.order);
    return operand_like(operand_like(operand_like(operand()))).channels;
  }

  std::uint32_t operator()(Fill& op) {
    operand();
    op.value = among(range());
    return count(3);
  }

 private:
  template <class Op>
  std::uint32_t unary(Op& op, const Op& parameters) {
    op = parameters;
    return operand().channels;
  }

  // A late tensor that fits, or else a new input of the shape `fresh`.
  Shape read(const std::function<bool(Shape)>& fits, Shape fresh) {
    for (TensorId id = plan_.end_id(); id.value-- > 0;) {
      const Shape shape{builder_.graph().tensors[id].channels, plan_[id]};
      if (!fits(shape) || random_.one_in(4)) continue;
      inputs_.push_back(id);
      return shape;
    }
    Range declared = range();
    if (tiny_) declared.hi = std::min(declared.hi + 1, declared.lo + random_.in({1, 5}));
    inputs_.push_back(builder_.input(fresh.channels, declared, fresh.size));
    if (random_.one_in(2)) builder_.set_policy(inputs_.back(), Policy::saturate, declared);
    return fresh;
  }

  Shape operand(std::uint32_t channel_step = 1, std::uint32_t side_step = 1) {
    const auto side = [&] { return side_step * count(side_step == 1 ? 4 : 2); };
    return read(
        [&](Shape shape) {
          return shape.channels % channel_step == 0 && shape.size.height % side_step == 0 &&
                 shape.size.width % side_step == 0;
        },
        {channel_step * count(channel_step == 1 ? 4 : 2), {side(), side()}});
  }

  Shape operand_like(Shape wanted) {
    return read([&](Shape shape) { return shape == wanted; }, wanted);
  }

  std::uint32_t count(std::uint32_t most) { return random_.between(1, tiny_ ? 2 : most); }
  Rounding rounding() { return static_cast<Rounding>(random_.between(0, 2)); }
  Width wide_width() { return random_.pick({Width::i32, Width::i64}); }
  std::int64_t value(Bits width = {64}) {
    return tiny_ ? random_.in({-4, 4}) : random_.edge(width);
  }

  std::uint64_t epsilon() {
    return tiny_ ? count(2) : std::max<std::uint64_t>(1, static_cast<std::uint64_t>(value()));
  }

  std::uint32_t divisor(std::uint32_t channels) {
    const std::uint32_t tried = random_.between(1, channels);
    return channels % tried == 0 ? tried : 1;
  }

  std::uint32_t shift() {
    if (tiny_) return random_.between(0, 3);
    return random_.pick<std::uint32_t>({0, 1, 63, 64, 127, random_.between(0, 16),
                                        random_.between(0, 40), random_.between(0, 127)});
  }

  Range range() {
    const std::int64_t end = value();
    const std::int64_t other = !tiny_ && random_.one_in(3) ? ~end : value();
    return {std::min(end, other), std::max(end, other)};
  }

  Operand among(Range values) {
    if (random_.one_in(3)) return builder_.scalar(values);
    return random_.in(values);
  }

  void shuffle(SubposOrder& order) {
    for (std::uint32_t i = 1; i < 4; ++i) std::swap(order.at(i), order.at(random_.between(0, i)));
  }

  // One width for the whole array, or else every long array would hold an extreme.
  IntArray array(std::uint32_t length, Width width) {
    const auto full = static_cast<std::uint32_t>(8 * size_of(width));
    const Bits bits{random_.one_in(2) ? full : random_.between(2, full)};
    std::vector<std::int64_t> values(length);
    for (std::int64_t& element : values) element = value(bits);
    return builder_.array(values, width);
  }

  Requant requant(std::uint32_t channels, BiasKind last_bias) {
    Requant rq{rounding(),
               static_cast<BiasKind>(random_.between(0, static_cast<std::uint32_t>(last_bias))),
               static_cast<Spread>(random_.between(0, 2)),
               static_cast<Spread>(random_.between(1, 2))};
    const auto length = [&](Spread spread) { return spread == Spread::shared ? 1 : channels; };
    if (rq.multiplier_spread != Spread::none) {
      rq.multipliers = array(length(rq.multiplier_spread), wide_width());
    }
    if (rq.bias_kind != BiasKind::none) rq.biases = array(channels, wide_width());
    std::vector<std::int64_t> shifts(length(rq.shift_spread));
    for (std::int64_t& one : shifts) one = shift();
    rq.shifts = builder_.array(shifts, Width::i8);
    return rq;
  }

  GraphBuilder& builder_;
  const Plan& plan_;
  bool tiny_;
  Random& random_;
  std::vector<TensorId> inputs_;
};

}  // namespace

void add_random_node(GraphBuilder& builder, const Plan& plan, Operator op, Scale scale,
                     Random& random) {
  NodeMaker(builder, plan, scale, random).add(op);
}

}  // namespace wai::test
