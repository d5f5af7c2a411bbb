// The yardstick for `run`. For one model, it prints as JSON the multiply-adds of its convolutions,
// the processor time that oneDNN takes for them (u8 by s8 into int32, with no requantisation), and
// the most multiply-adds a second that this core can do exactly with AVX2.
#include <dnnl.hpp>
#include <fmt/format.h>
#include <immintrin.h>

#include <ctime>

#include "bounds/tight/kernel.hpp"
#include "certifier/disk/open.hpp"
#include "certifier/model/model.hpp"

namespace wai {
namespace {

using dnnl::memory;

double median_seconds(const std::function<void()>& work) {
  constexpr double least_seconds = 0.02;
  std::vector<double> times;
  while (times.size() < 9) {
    const std::clock_t start = std::clock();
    double seconds = 0;
    int runs = 0;
    for (; seconds < least_seconds; ++runs) {
      work();
      seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
    }
    times.push_back(seconds / runs);
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

// NOLINTBEGIN(portability-simd-intrinsics)
// Sixteen products of 16 bits, added in pairs, and then to a sum.
[[gnu::target("avx2")]] void multiply_and_add(int rounds) {
  __m256i sums[12] = {};
  __m256i operand = _mm256_set1_epi16(3);
  for (int round = 0; round < rounds; ++round) {
#pragma GCC unroll 12
    for (__m256i& sum : sums) {
      asm volatile("" : "+x"(operand));
      sum = _mm256_add_epi32(sum, _mm256_madd_epi16(operand, operand));
      asm volatile("" : "+x"(sum));
    }
  }
}
// NOLINTEND(portability-simd-intrinsics)

double peak_rate() {
  constexpr int rounds = 100'000;
  return 16.0 * 12 * rounds / median_seconds([] { multiply_and_add(rounds); });
}

class Layers {
 public:
  // An imported sum has the shape of its file, without the weights of zero that the graph adds.
  void add(const whg1::LoadedGraph& loaded, const whg1::Node& node, const bounds::Kernel& kernel) {
    const whg1::SumShape shape =
        node.origin ? node.origin->shape.value()
                    : whg1::SumShape{kernel.rows,
                                     kernel.columns,
                                     loaded.plan[node.inputs.front()],
                                     loaded.plan[node.outputs.front()],
                                     0,
                                     static_cast<std::int64_t>(kernel.depth * kernel.taps())};
    const memory::dims taps{shape.rows.kernel, shape.columns.kernel};
    const memory::dims strides{shape.rows.stride, shape.columns.stride};
    const memory::dims in{shape.input.height, shape.input.width};
    const memory::dims out{shape.output.height, shape.output.width};
    const memory::dim groups = kernel.in_channels / kernel.depth;
    const memory::dim depth = shape.terms / (taps[0] * taps[1]);
    memory::dims before;
    memory::dims after;
    for (const std::size_t axis : {0U, 1U}) {
      const memory::dim padding =
          std::max<memory::dim>((out[axis] - 1) * strides[axis] + taps[axis] - in[axis], 0);
      before.push_back(node.origin ? padding / 2
                                   : (axis == 0 ? shape.rows.pad : shape.columns.pad));
      after.push_back(node.origin ? padding - before.back() : before.back());
    }
    memory::dims weights{kernel.out_channels / groups, depth, taps[0], taps[1]};
    if (groups > 1) weights.insert(weights.begin(), groups);
    const auto any = memory::format_tag::any;
    const dnnl::convolution_forward::primitive_desc plan(
        {dnnl::prop_kind::forward_inference,
         dnnl::algorithm::convolution_direct,
         {{1, groups * depth, in[0], in[1]}, memory::data_type::u8, any},
         {weights, memory::data_type::s8, any},
         {{1, kernel.out_channels, out[0], out[1]}, memory::data_type::s32, any},
         strides,
         before,
         after},
        engine_);
    layers_.emplace_back(plan, Operands{{DNNL_ARG_SRC, filled(plan.src_desc())},
                                        {DNNL_ARG_WEIGHTS, filled(plan.weights_desc())},
                                        {DNNL_ARG_DST, filled(plan.dst_desc())}});
    multiply_adds += shape.terms * kernel.out_channels * out[0] * out[1];
  }

  void run() {
    for (const auto& [layer, operands] : layers_) layer.execute(stream_, operands);
    stream_.wait();
  }

  std::int64_t multiply_adds = 0;

 private:
  using Operands = std::unordered_map<int, memory>;

  memory filled(const memory::desc& layout) const {
    memory made(layout, engine_);
    std::memset(made.get_data_handle(), 3, layout.get_size());
    return made;
  }

  dnnl::engine engine_{dnnl::engine::kind::cpu, 0};
  dnnl::stream stream_{engine_};
  std::vector<std::pair<dnnl::convolution_forward, Operands>> layers_;
};

void measure(const certifier::Path& path) {
  dnnl::set_max_cpu_isa(dnnl::cpu_isa::avx2);
  certifier::Files files;
  const certifier::Model model(open_set(read_named_file(path, files), {}, {}, files).set);
  const whg1::LoadedGraph loaded = model.roles.front().load();
  Layers layers;
  for (const whg1::Node& node : loaded.graph.nodes) {
    const auto kernel = bounds::Kernel::of(loaded.graph, node);
    if (kernel && !has_duty(node.origin.get(), whg1::Origin::Duty::lowering))
      layers.add(loaded, node, *kernel);
  }
  fmt::print(R"({{"multiply_adds": {}, "seconds": {}, "peak_rate": {}}})", layers.multiply_adds,
             median_seconds([&] { layers.run(); }), peak_rate());
}

}  // namespace
}  // namespace wai

int main(int count, char** arguments) try {
  if (count != 2) throw std::invalid_argument("usage: onednn_bench MODEL");
  wai::measure(arguments[1]);
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 2;
}
