#include <fmt/format.h>

#include "whg1/eval/decoder.hpp"
#include "whg1/lanes.hpp"
#include "whg1/refusal.hpp"

namespace wai::whg1 {

void apply_policy(const TensorDecl& declared, Tensor& tensor) {
  const Range range = declared.range;
  if (declared.policy == Policy::saturate) {
    run_with(best_lanes(), [elements = std::span(tensor.data), range] {
      for (std::int64_t& element : elements)
        element = std::min(std::max(element, range.lo), range.hi);
    });
  }
  if (declared.policy != Policy::check) return;
  const auto outside = std::ranges::find_if(
      tensor.data, [&](std::int64_t element) { return element < range.lo || element > range.hi; });
  if (outside == tensor.data.end()) return;
  const auto i = static_cast<std::size_t>(outside - tensor.data.begin());
  throw Refusal(Code::field_range, "",
                fmt::format("element [{}][{}][{}] is {}, outside the checked range [{}, {}]",
                            i / tensor.plane(), i % tensor.plane() / tensor.size.width,
                            i % tensor.size.width, *outside, range.lo, range.hi));
}

}  // namespace wai::whg1
