#include "whg1/fast/fast.hpp"

#include "whg1/eval/families.hpp"
#include "whg1/fast/kernels.hpp"

namespace wai::whg1::fast {
namespace {

// Two values below 2 to this power can be added in 64 bits.
constexpr std::uint32_t word_bits = 62;
constexpr UInt128 word_limit = UInt128{1} << word_bits;

// False, with nothing written, if 64 bits may not suffice. `results` may be the values.
bool requantise_in_words(std::span<const std::int64_t> values, std::int64_t* results,
                         const Requant::Channel& rq) {
  const UInt128 most_t =
      magnitude_bound<std::int64_t>(values.data(), values.size()) + magnitude(rq.pre_bias);
  if (most_t * std::max<UInt128>(magnitude(rq.multiplier), 1) >= word_limit ||
      magnitude(rq.post_bias) >= word_limit || rq.shift > word_bits)
    return false;
  const auto with = [=](const auto& round) {
    for (std::size_t i = 0; i < values.size(); ++i)
      results[i] = round((values[i] + rq.pre_bias) * rq.multiplier) + rq.post_bias;
    return true;
  };
  const std::uint32_t shift = rq.first_shift();
  const std::int64_t half = rq.rounding == Rounding::floor ? 0 : (std::int64_t{1} << shift) / 2;
  if (half == 0 || rq.rounding == Rounding::half_up)
    return with([=](std::int64_t p) { return (p + half) >> shift; });
  if (rq.rounding == Rounding::half_even)
    return with([=](std::int64_t p) { return (p + half - 1 + ((p >> shift) & 1)) >> shift; });
  if (rq.rounding != Rounding::twice) return false;
  const std::uint32_t rest = rq.shift - shift;
  const std::int64_t second_half = std::int64_t{1} << (rest - 1);
  return with([=](std::int64_t p) {
    const std::int64_t once = (p + half) >> first_of_two_shifts;
    return (once + second_half - (once < 0 ? 1 : 0)) >> rest;
  });
}

class Shortcuts {
 public:
  Shortcuts(const NodeRun& run, const Machine& machine) : run_(run), machine_(machine) {}

  std::optional<Tensor> operator()(const Convolution auto& op) const {
    std::optional<Tensor> sums = sums_of(op, run_, machine_);
    if (sums) requantise(*sums, *sums, channels_of(op.requant));
    return sums;
  }

  std::optional<Tensor> operator()(const Rescale& op) const {
    return requantised_input(channels_of(op.requant));
  }

  std::optional<Tensor> operator()(const Chscale& op) const {
    const auto row = static_cast<std::size_t>(run_.scalars[op.scalar]);
    return requantised_input([&](std::uint32_t channel) { return op.channel(row, channel); });
  }

  std::optional<Tensor> operator()(const Mul& op) const {
    if (bound_of(run_.x()) * bound_of(run_.y()) >= word_limit) return std::nullopt;
    Tensor products = combined(std::multiplies<>());
    requantise(products, products, channels_of(op.requant));
    return products;
  }

  std::optional<Tensor> operator()(const Add& /*op*/) const {
    if (bound_of(run_.x()) + bound_of(run_.y()) >= word_limit) return std::nullopt;
    return combined(std::plus<>());
  }

  // Their plain form takes little of a network's time.
  std::optional<Tensor> operator()(
      const OneOf<Lut16, Concat, ChunkAdd, Split, PixelShuffle, PixelUnshuffle, Clamp, Relu, Leaky,
                  PadRep, CropTo, Igdn, Abs, Crop, SubposSplit, SubposMerge, Fill, LayernormC,
                  L2norm, Softmax, Sigmoid, Elu, Gram, Apply> auto& /*op*/) const {
    return std::nullopt;
  }

 private:
  UInt128 bound_of(const Tensor& tensor) const { return magnitude_bound(tensor, machine_.lanes); }

  // The second input may have one channel for all.
  Tensor combined(const auto& combine) const {
    Tensor out = run_.blank();
    const std::span<const std::int64_t> y = run_.y().data;
    run_with(machine_.lanes, [&] {
      for (std::size_t first = 0; first < out.data.size(); first += y.size())
        std::transform(y.begin(), y.end(), &run_.x().data[first], &out.data[first], combine);
    });
    return out;
  }

  using Channels = std::function<Requant::Channel(std::uint32_t)>;

  static Channels channels_of(const Requant& requant) {
    return [&requant](std::uint32_t channel) { return requant.channel(channel); };
  }

  Tensor requantised_input(const Channels& channels) const {
    Tensor out = run_.blank();
    requantise(run_.x(), out, channels);
    return out;
  }

  void requantise(const Tensor& values, Tensor& results, const Channels& channels) const {
    constexpr UInt128 operations_per_value = 32;
    constexpr std::size_t task_values = 16384;
    const std::size_t plane = values.plane();
    const std::size_t task_channels = 1 + task_values / plane;
    const auto requantise_channel = [&](std::uint32_t channel) {
      const Requant::Channel rq = channels(channel);
      const auto from = std::span(values.data).subspan(channel * plane, plane);
      std::int64_t* to = &results.data[channel * plane];
      if (requantise_in_words(from, to, rq)) return;
      NoObserver nobody;
      for (const std::int64_t value : from)
        *to++ = requantised(Exact(value) + rq.pre_bias, rq, {nobody, channel}).element();
    };
    share_out(machine_, operations_per_value * values.data.size(),
              (values.channels - 1) / task_channels + 1, [&](std::size_t task) {
                const std::size_t end =
                    std::min<std::size_t>((task + 1) * task_channels, values.channels);
                run_with(machine_.lanes, [&] {
                  for (std::size_t channel = task * task_channels; channel < end; ++channel)
                    requantise_channel(static_cast<std::uint32_t>(channel));
                });
              });
  }

  const NodeRun& run_;
  const Machine& machine_;
};

}  // namespace

Evaluator evaluator(Machine machine) {
  return [machine = std::move(machine)](
             const Graph& graph, const Node& node, std::span<const Tensor* const> inputs,
             const ScalarValues& scalars, Size size, Observer& observer) {
    const NodeRun run{inputs, scalars, observer, graph.channels_out(node), size};
    std::optional<Tensor> result = observer.wants_intermediates()
                                       ? std::nullopt
                                       : std::visit(Shortcuts(run, machine), node.op);
    if (!result) return evaluate_node(graph, node, inputs, scalars, size, observer);
    std::vector<Tensor> results;
    results.push_back(std::move(*result));
    return results;
  };
}

}  // namespace wai::whg1::fast
