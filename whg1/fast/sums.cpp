// A convolution as many dot products. The input is narrowed and padded once. The weights are read
// where they lie, so a model takes no more memory than its file.
#include "whg1/fast/kernels.hpp"
#include "whg1/fast/walk.hpp"

namespace wai::whg1::fast {
namespace {

using Offset = std::int64_t;

// A task has so many output positions and channels, and adds so many terms at a time, that what it
// reads stays in the cache.
constexpr Offset task_positions = 64;
constexpr Offset task_channels = 512;
constexpr Offset most_terms = 1152;
// Where few channels share their inputs, a task has more positions.
constexpr Offset depthwise_positions = 1024;
// The sums that are formed side by side, in registers.
constexpr Offset tile_channels = 4;
constexpr Offset tile_positions = 2;
// Dot products are filled up with zeros to whole vectors.
constexpr Offset vector_terms = 16;

constexpr Offset parts_of(Offset count, Offset size) { return (count + size - 1) / size; }

// A conv or a conv_transpose.
struct Layout {
  Walks rows;
  Walks columns;
  IntArray weights;
  Offset kernel_width;
  Offset depth;  // input channels of a group
  Offset fan;    // output channels of a group
  // Among the weights.
  Offset output_channel_step;
  Offset input_channel_step;
  bool is_transposed;
};

struct Part {
  Offset first;
  Offset count;

  Offset end() const { return first + count; }
};

// One task's positions and its present terms, as offsets in a channel or a group.
struct Offsets {
  std::array<Offset, depthwise_positions> output_of_position;
  std::array<Offset, depthwise_positions> input_of_position;
  std::array<Offset, most_terms> input_of_term;
  std::array<Offset, most_terms> weight_of_term;
};

// `terms_at_once` products of an input and a weight, both Operands, always fit a Sum.
template <class Operand, class Sum>
class Convolver {
 public:
  Convolver(const Layout& layout, const NodeRun& run, Offset terms_at_once)
      : layout_(layout),
        width_(layout.columns.length()),
        plane_(layout.rows.length() * width_),
        terms_at_once_(terms_at_once),
        padded_(static_cast<std::size_t>(plane_) * run.x().channels),
        out_(run.blank()) {}

  Tensor run(const Tensor& input, const Machine& machine) && {
    run_with(machine.lanes, [&] { pad(input); });
    const Walks& rows = layout_.rows;
    const Walks& columns = layout_.columns;
    const Offset positions = is_depthwise() ? depthwise_positions : task_positions;
    const Offset position_parts = parts_of(rows.most_outputs * columns.most_outputs, positions);
    const Offset channel_parts = parts_of(out_.channels, task_channels);
    const auto tasks = static_cast<std::size_t>(position_parts * channel_parts) * rows.all.size() *
                       columns.all.size();
    const Offset terms = layout_.depth * rows.most_taps * columns.most_taps;
    share_out(machine, UInt128{out_.data.size()} * static_cast<UInt128>(terms), tasks,
              [&](std::size_t task) {
                const auto next_below = [&](auto count) {
                  return static_cast<decltype(count)>(
                      std::exchange(task, task / static_cast<std::size_t>(count)) %
                      static_cast<std::size_t>(count));
                };
                const auto next_part = [&](Offset parts, Offset size, Offset all) {
                  const Offset first = next_below(parts) * size;
                  return Part{first, std::min(size, all - first)};
                };
                const Walk& down = rows.all[next_below(rows.all.size())];
                const Walk& across = columns.all[next_below(columns.all.size())];
                const Part own =
                    next_part(position_parts, positions, down.outputs * across.outputs);
                const Part channels = next_part(channel_parts, task_channels, out_.channels);
                if (own.count > 0)
                  run_with(machine.lanes, [&] { add_sums(down, across, own, channels); });
              });
    return std::move(out_);
  }

 private:
  // It also takes the positions between those of the outputs, so there must not be many.
  bool is_depthwise() const {
    const Walk& across = layout_.columns.all.front();
    return layout_.fan < tile_channels &&
           layout_.rows.all.front().input_step * width_ <= 6 * across.outputs + 16;
  }

  void pad(const Tensor& input) {
    const Range rows = layout_.rows.read;
    const Range columns = layout_.columns.read;
    const Offset height = std::min<Offset>(input.size.height, rows.hi + 1);
    const Offset width = std::min<Offset>(input.size.width, columns.hi + 1);
    for (Offset channel = 0; channel < input.channels; ++channel) {
      for (Offset y = 0; y < height; ++y) {
        const std::int64_t* from =
            input.data.data() + (channel * input.size.height + y) * input.size.width;
        Operand* to = padded_.data() + channel * plane_ + (y - rows.lo) * width_ - columns.lo;
        for (Offset x = 0; x < width; ++x) to[x] = static_cast<Operand>(from[x]);
      }
    }
  }

  void list_positions(const Walk& down, const Walk& across, Part positions,
                      Offsets& offsets) const {
    Offset y = positions.first / across.outputs;
    Offset x = positions.first % across.outputs;
    for (std::size_t i = 0; std::cmp_less(i, positions.count); ++i) {
      offsets.output_of_position[i] = (down.first_output + y * down.output_step) * out_.size.width +
                                      across.first_output + x * across.output_step;
      offsets.input_of_position[i] =
          (down.first_input + y * down.input_step - layout_.rows.read.lo) * width_ +
          across.first_input + x * across.input_step - layout_.columns.read.lo;
      if (++x == across.outputs) std::tie(y, x) = std::pair(y + 1, 0);
    }
  }

  void list_terms(const Walk& down, const Walk& across, Part terms, Offsets& offsets) const {
    Offset channel = terms.first / (down.taps * across.taps);
    Offset y = terms.first / across.taps % down.taps;
    Offset x = terms.first % across.taps;
    for (std::size_t i = 0; std::cmp_less(i, terms.count); ++i) {
      offsets.input_of_term[i] = channel * plane_ + y * width_ + x;
      offsets.weight_of_term[i] = channel * layout_.input_channel_step +
                                  (down.first_tap + y * down.tap_step) * layout_.kernel_width +
                                  across.first_tap + x * across.tap_step;
      if (++x == across.taps) std::tie(y, x) = std::pair(y + 1, 0);
      if (y == down.taps) std::tie(channel, y) = std::pair(channel + 1, 0);
    }
  }

  void add_sums(const Walk& down, const Walk& across, Part positions, Part channels) {
    Offsets offsets;
    list_positions(down, across, positions, offsets);
    const Offset terms = layout_.depth * down.taps * across.taps;
    const bool takes_runs = is_depthwise();
    for (Offset first = 0; first < terms; first += terms_at_once_) {
      const Offset count = std::min(terms_at_once_, terms - first);
      list_terms(down, across, {first, count}, offsets);
      if (takes_runs) {
        add_runs(offsets, positions.count, count, channels);
        continue;
      }
      for (Offset channel = channels.first; channel < channels.end();) {
        const Offset end = std::min((channel / layout_.fan + 1) * layout_.fan, channels.end());
        add_dot_products(offsets, positions.count, count, {channel, end - channel});
        channel = end;
      }
    }
  }

  const Operand* input_of(Offset out_channel) const {
    return padded_.data() + out_channel / layout_.fan * layout_.depth * plane_;
  }

  void copy_weights(const Offsets& offsets, Offset terms, Offset channel,
                    Operand* __restrict to) const {
    const Offset* places = offsets.weight_of_term.data();
    with_type(layout_.weights.width(), [&]<class Weight>(Weight) {
      const auto at = [from = layout_.weights.bytes().data(),
                       first = channel * layout_.output_channel_step](Offset place) {
        // NOLINTNEXTLINE(bugprone-signed-char-misuse): a weight is a number
        return static_cast<Operand>(
            load_element<Weight>(from, static_cast<std::size_t>(first + place)));
      };
      if (layout_.is_transposed) {
        for (Offset i = 0; i < terms; ++i) to[i] = at(places[i]);
      } else {
        for (Offset i = 0, first = places[0]; i < terms; ++i) to[i] = at(first + i);
      }
    });
  }

  void add_to_output(const Offsets& offsets, Offset positions, Offset channel,
                     const Sum* __restrict sums) {
    std::int64_t* __restrict out = out_.data.data() + channel * static_cast<Offset>(out_.plane());
    const Offset* places = offsets.output_of_position.data();
    if (layout_.is_transposed) {
      for (Offset i = 0; i < positions; ++i) out[places[i]] += sums[i];
    } else {
      for (Offset i = 0, first = places[0]; i < positions; ++i) out[first + i] += sums[i];
    }
  }

  // Each weight multiplies one unbroken run of the input.
  void add_runs(const Offsets& offsets, Offset positions, Offset terms, Part channels) {
    const Offset* inputs = offsets.input_of_position.data();
    std::vector<Sum> sums(static_cast<std::size_t>(inputs[positions - 1] - inputs[0] + 1));
    std::array<Operand, most_terms> weights;
    for (Offset channel = channels.first; channel < channels.end(); ++channel) {
      copy_weights(offsets, terms, channel, weights.data());
      std::ranges::fill(sums, 0);
      const Operand* first = input_of(channel) + inputs[0];
      for (std::size_t term = 0; std::cmp_less(term, terms); ++term) {
        const Operand* __restrict run = first + offsets.input_of_term[term];
        const Operand weight = weights[term];
        if (weight == 0) continue;
        for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += Sum{weight} * run[i];
      }
      for (Offset i = 0; i < positions; ++i)
        sums[static_cast<std::size_t>(i)] = sums[static_cast<std::size_t>(inputs[i] - inputs[0])];
      add_to_output(offsets, positions, channel, sums.data());
    }
  }

  // For channels of one group. What each position reads is first gathered into a row.
  void add_dot_products(const Offsets& offsets, Offset positions, Offset terms, Part channels) {
    const Offset length = parts_of(terms, vector_terms) * vector_terms;
    alignas(64) std::array<Operand, task_positions * most_terms> patches;
    alignas(64) std::array<Operand, tile_channels * most_terms> weights;
    std::fill_n(patches.data(), parts_of(positions, tile_positions) * tile_positions * length, 0);
    std::fill_n(weights.data(), tile_channels * length, 0);
    const Operand* group = input_of(channels.first);
    for (Offset position = 0; position < positions; ++position)
      gather(group + offsets.input_of_position[static_cast<std::size_t>(position)],
             offsets.input_of_term.data(), terms, patches.data() + position * length);

    for (Offset first = channels.first; first < channels.end(); first += tile_channels) {
      const Offset count = std::min(tile_channels, channels.end() - first);
      for (Offset i = 0; i < count; ++i)
        copy_weights(offsets, terms, first + i, weights.data() + i * length);
      std::array<Sum, tile_channels * task_positions> sums;
      for (Offset position = 0; position < positions; position += tile_positions)
        multiply_tile(weights.data(), patches.data() + position * length, length,
                      sums.data() + position);
      for (Offset i = 0; i < count; ++i)
        add_to_output(offsets, positions, first + i, sums.data() + i * task_positions);
    }
  }

  static void gather(const Operand* __restrict from, const Offset* __restrict places, Offset count,
                     Operand* __restrict to) {
#pragma GCC unroll 4
    for (Offset i = 0; i < count; ++i) to[i] = from[places[i]];
  }

  static void multiply_tile(const Operand* __restrict weights, const Operand* __restrict patches,
                            Offset length, Sum* __restrict out) {
    std::array<Sum, tile_channels * tile_positions> sums{};
    for (Offset k = 0; k < length / vector_terms * vector_terms; ++k) {
      for (std::size_t i = 0; i < sums.size(); ++i) {
        const auto place = static_cast<Offset>(i);
        sums[i] += Sum{weights[place / tile_positions * length + k]} *
                   patches[place % tile_positions * length + k];
      }
    }
    for (std::size_t i = 0; i < sums.size(); ++i)
      out[i / tile_positions * task_positions + i % tile_positions] = sums[i];
  }

  const Layout& layout_;
  Offset width_;  // of the padded input
  Offset plane_;
  Offset terms_at_once_;
  std::vector<Operand> padded_;
  Tensor out_;
};

// A tiny file can ask for far more padding than its decode is counted to cost.
bool is_mostly_padding(const Layout& layout, const Tensor& input) {
  constexpr Int128 little = 256;
  const auto is_far_past = [](Int128 padded, Int128 real) { return padded > 4 * real + little; };
  const Int128 real_taps = Int128{std::min<Offset>(layout.rows.most_taps, input.size.height)} *
                           std::min<Offset>(layout.columns.most_taps, input.size.width);
  return is_far_past(Int128{layout.rows.length()} * layout.columns.length(), input.plane()) ||
         is_far_past(Int128{layout.rows.most_taps} * layout.columns.most_taps, real_taps);
}

std::optional<Tensor> sums_in(const Layout& layout, const NodeRun& run, const Machine& machine) {
  if (layout.rows.all.empty() || layout.columns.all.empty() || is_mostly_padding(layout, run.x()))
    return std::nullopt;
  const UInt128 most_input = magnitude_bound(run.x(), machine.lanes);
  UInt128 most_weight = -INT8_MIN;
  if (const IntArray& weights = layout.weights; weights.width() != Width::i8) {
    with_type(weights.width(), [&]<class Weight>(Weight) {
      run_with(machine.lanes, [&] {
        most_weight = magnitude_bound<Weight>(weights.bytes().data(), weights.size());
      });
    });
  }
  const UInt128 most_operand = std::max(most_input, most_weight);
  const UInt128 most_term = std::max<UInt128>(most_input * most_weight, 1);
  const auto terms =
      static_cast<UInt128>(Int128{layout.depth} * layout.rows.most_taps * layout.columns.most_taps);
  if (most_operand > INT32_MAX || most_term * terms > INT64_MAX) return std::nullopt;

  const auto in_32_bits = static_cast<Offset>(INT32_MAX / most_term) / vector_terms * vector_terms;
  if (most_operand > INT16_MAX || in_32_bits == 0)
    return Convolver<std::int32_t, std::int64_t>(layout, run, most_terms).run(run.x(), machine);
  return Convolver<std::int16_t, std::int32_t>(layout, run, std::min(in_32_bits, most_terms))
      .run(run.x(), machine);
}

}  // namespace

std::optional<Tensor> sums_of(const Conv& op, const NodeRun& run, const Machine& machine) {
  const Offset taps = Offset{op.rows.kernel} * op.columns.kernel;
  const Offset depth = run.x().channels / op.groups;
  return sums_in({Walks(walks_of(op, op.rows, run.out_size.height)),
                  Walks(walks_of(op, op.columns, run.out_size.width)), op.weights,
                  op.columns.kernel, depth, op.out_channels / op.groups, depth * taps, taps, false},
                 run, machine);
}

std::optional<Tensor> sums_of(const ConvTranspose& op, const NodeRun& run, const Machine& machine) {
  const Offset taps = Offset{op.rows.kernel} * op.columns.kernel;
  return sums_in(
      {Walks(walks_of(op, op.rows, run.out_size.height)),
       Walks(walks_of(op, op.columns, run.out_size.width)), op.weights, op.columns.kernel,
       run.x().channels, op.out_channels, taps, op.out_channels * taps, true},
      run, machine);
}

}  // namespace wai::whg1::fast
