#include "certifier/fit/sample_ranges.hpp"

#include <cmath>

namespace wai::fit {
namespace {

constexpr std::size_t most_kept = 4096;

}  // namespace

SampleRanges::SampleRanges(const certifier::NamedRoles& model, const certifier::Role& role,
                           const certifier::SampleFiles& samples, const bounds::Effort& effort) {
  const whg1::LoadedGraph loaded = role.load();
  if (samples.files.empty() ||
      !meets(loaded.graph, bounds::bound_graph(loaded), bounds::Profile::acc64))
    return;
  for (const certifier::File& file : samples.files) {
    const auto input = certifier::read_run_input({&file, 1}, {}, certifier::Shapes::of_graph);
    if (&chosen_role(model.roles, samples.role, input, model.name) != &role) continue;
    effort.progress("running the samples");
    certifier::Runner runner(role, samples.limit, effort.for_each);
    runner.check_cost_of(input);
    for (std::size_t i = 0; i < input.decodes.size() && !effort.expired(); ++i) {
      if (const auto refusal = runner.decode(input, i, this).refusal) throw Refusal(*refusal);
    }
  }
  for (auto& [tensor, values] : tensors_) std::ranges::sort(values.kept);
}

// Reservoir sampling.
void SampleRanges::stored(TensorId tensor, const whg1::Tensor& values) {
  Values& seen = tensors_[tensor];
  for (const std::int64_t value : values.data) {
    seen.all = seen.count++ == 0 ? Range{value, value} : seen.all.joined({value, value});
    if (seen.kept.size() < most_kept) {
      seen.kept.push_back(value);
    } else if (const std::size_t place = random_.below(seen.count); place < most_kept) {
      seen.kept[place] = value;
    }
  }
}

std::optional<Range> SampleRanges::range(TensorId tensor, std::size_t level) const {
  const auto found = tensors_.find(tensor);
  if (found == tensors_.end()) return std::nullopt;
  const auto& [kept, count, all] = found->second;
  if (level + 1 == levels) return all;
  const std::size_t half = (kept.size() - 1) / 2;
  const auto left_out = static_cast<std::size_t>(static_cast<double>(half) *
                                                 std::exp2(-static_cast<double>(level) / 2));
  return Range{kept[left_out], kept[level == 0 ? half : kept.size() - 1 - left_out]};
}

}  // namespace wai::fit
