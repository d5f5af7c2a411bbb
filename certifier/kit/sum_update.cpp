#include "certifier/kit/sum_update.hpp"

#include "bounds/weights.hpp"

namespace wai::kit {
namespace {

// With weights of 16 bits, the 2^26 terms that a tensor allows then add up within 64.
constexpr Int128 most_difference = Int128{1} << 20U;

// In about nanoseconds.
constexpr double work_per_element = 3;
constexpr double work_per_product = 0.7;
constexpr double work_per_result = 15;

struct Difference {
  std::uint32_t channel;
  std::int32_t value;
};

// For each position.
std::optional<std::vector<std::vector<Difference>>> differences(const whg1::Tensor& old,
                                                                const whg1::Tensor& now) {
  std::vector<std::vector<Difference>> found(old.plane());
  for (std::uint32_t channel = 0, i = 0; channel < old.channels; ++channel) {
    for (std::size_t place = 0; place < found.size(); ++place, ++i) {
      if (now.data[i] == old.data[i]) continue;
      const Int128 difference = Int128{now.data[i]} - old.data[i];
      if (difference > most_difference || difference < -most_difference) return std::nullopt;
      found[place].push_back({channel, static_cast<std::int32_t>(difference)});
    }
  }
  return found;
}

}  // namespace

SumUpdate::SumUpdate(const whg1::Graph& graph, const whg1::Node& node)
    : node_(node),
      declared_(graph.tensors[node.outputs.front()]),
      kernel_(bounds::Kernel::of(graph, node)) {
  if (kernel_ && Interval::of(bounds::extremes(kernel_->weights)).bits() > Bits{16})
    kernel_.reset();
  if (!kernel_) return;
  const bounds::Kernel& kernel = *kernel_;
  const std::size_t group = kernel.out_channels / (kernel.in_channels / kernel.depth);
  weights_.resize(kernel.weights.size());
  for (std::uint32_t out = 0; out < kernel.out_channels; ++out) {
    for (std::uint32_t in = 0; in < kernel.depth; ++in) {
      for (std::size_t tap = 0; tap < kernel.taps(); ++tap) {
        weights_[(tap * kernel.in_channels + kernel.first_input(out) + in) * group + out % group] =
            static_cast<std::int16_t>(kernel.plane(out, in)[tap]);
      }
    }
  }
}

std::optional<whg1::Tensor> SumUpdate::output_for(const whg1::Tensor& input, const Known& known,
                                                  double& work) const {
  if (!kernel_ && !std::holds_alternative<whg1::Rescale>(node_.op)) return std::nullopt;
  whg1::Tensor output = known.output;
  work += work_per_element * static_cast<double>(input.data.size() + output.data.size());
  std::vector<whg1::Requant::Channel> channels;
  for (std::uint32_t c = 0; c < output.channels; ++c)
    channels.push_back(requant_of(node_.op)->channel(c));
  const auto add = [&](std::size_t channel, std::size_t index, Int128 difference) {
    if (difference == 0) return;
    work += work_per_result;
    output.data[index] = stored_as(
        declared_, result_of(known.record.elements[index].t + difference, channels[channel]));
  };
  if (!kernel_) {
    for (std::size_t i = 0; i < output.data.size(); ++i) {
      if (input.data[i] != known.input.data[i])
        add(i / output.plane(), i, Int128{input.data[i]} - known.input.data[i]);
    }
    return output;
  }

  const auto changed = differences(known.input, input);
  if (!changed) return std::nullopt;
  const bounds::Kernel& kernel = *kernel_;
  const std::size_t group = kernel.out_channels / (kernel.in_channels / kernel.depth);
  std::vector<std::int64_t> sums(output.channels);
  for (std::size_t place = 0; place < output.plane(); ++place) {
    std::size_t products = 0;
    const auto row = static_cast<std::int64_t>(place / output.size.width);
    const auto column = static_cast<std::int64_t>(place % output.size.width);
    kernel.for_each_tap(kernel.rows, row, [&](std::int64_t i, std::int64_t y) {
      kernel.for_each_tap(kernel.columns, column, [&](std::int64_t j, std::int64_t x) {
        if (y < 0 || y >= input.size.height || x < 0 || x >= input.size.width) return;
        const auto tap = static_cast<std::size_t>(i * kernel.columns.kernel + j);
        for (const auto [channel, value] :
             (*changed)[static_cast<std::size_t>(y * input.size.width + x)]) {
          const std::int16_t* weights = &weights_[(tap * kernel.in_channels + channel) * group];
          std::int64_t* own = &sums[channel / kernel.depth * group];
          for (std::size_t k = 0; k < group; ++k) own[k] += std::int64_t{weights[k]} * value;
          products += group + 4;
        }
      });
    });
    work += work_per_product * static_cast<double>(products + kernel.taps());
    for (std::size_t c = 0; products != 0 && c < sums.size(); ++c)
      add(c, c * output.plane() + place, std::exchange(sums[c], 0));
  }
  return output;
}

}  // namespace wai::kit
