#include "bounds/tight/cone.hpp"

#include <cmath>
#include <map>
#include <numeric>

namespace wai::bounds {
namespace {

constexpr std::int64_t most_phases = 4096;
constexpr std::int64_t most_ratio = std::int64_t{1} << 24U;
constexpr std::size_t most_tensors = 512;
// What one coefficient costs in a step that is no convolution, in multiplications.
constexpr double element_work = 12;

// A tensor's positions along one axis, as seen from the bounded element's.
struct View {
  std::int64_t up = 1;  // it moves up / down positions for each one of that element
  std::int64_t down = 1;
  double extent = 1;  // about how many positions a form covers

  View through(std::int64_t times, std::int64_t over, double new_extent) const {
    const std::int64_t common = std::gcd(up * times, down * over);
    return {up * times / common, down * over / common, std::ceil(new_extent)};
  }

  View through(const Kernel& kernel, const whg1::Axis& axis) const {
    return kernel.transposed ? through(1, axis.stride, (extent + axis.kernel - 1) / axis.stride)
                             : through(axis.stride, 1, (extent - 1) * axis.stride + axis.kernel);
  }

  View through(const Move& move) const {
    return through(move.up, move.down,
                   extent * static_cast<double>(move.up) / static_cast<double>(move.down));
  }

  bool moves_like(const View& other) const { return up == other.up && down == other.down; }
};

struct Views {
  View rows;
  View columns;
};

class ConeBuilder {
 public:
  ConeBuilder(const whg1::Graph& graph, const Steps& steps, double most_work)
      : graph_(graph), steps_(steps), most_work_(most_work) {}

  Cone build(const whg1::Node& node, const Kernel& kernel) && {
    const double work = element_work * kernel.in_channels * static_cast<double>(kernel.taps()) /
                        static_cast<double>(kernel.classes());
    if (steps_[node.inputs.front()].values.empty() ||
        !reach(node.inputs,
               {View().through(kernel, kernel.rows), View().through(kernel, kernel.columns)},
               work)) {
      return std::move(cone_);
    }
    while (!waiting_.empty()) {
      const TensorId tensor = waiting_.begin()->second;
      waiting_.erase(waiting_.begin());
      if (pass_through(tensor)) cone_.tensors.push_back(tensor);
    }
    for (const auto& [tensor, views] : views_) {
      cone_.repeats[tensor] = {cone_.period.rows / views.rows.down * views.rows.up,
                               cone_.period.columns / views.columns.down * views.columns.up};
    }
    cone_.work = work_ * static_cast<double>(cone_.period.phases());
    return std::move(cone_);
  }

 private:
  bool pass_through(TensorId tensor) {
    const TensorStep& step = steps_[tensor];
    if (std::ranges::any_of(step.node->inputs,
                            [&](TensorId input) { return steps_[input].values.empty(); })) {
      cone_.capped = true;  // their steps made room for later ones
      return false;
    }
    Views views = views_.at(tensor);
    double work = element_work;
    const double entries =
        views.rows.extent * views.columns.extent * graph_.tensors[tensor].channels;
    if (const auto& kernel = step.kernel) {
      work += kernel->depth * static_cast<double>(kernel->taps()) /
              static_cast<double>(kernel->classes());
      views = {views.rows.through(*kernel, kernel->rows),
               views.columns.through(*kernel, kernel->columns)};
    } else if (step.move) {
      views = {views.rows.through(*step.move), views.columns.through(*step.move)};
    }
    // crop_to reads only the size of its second input.
    const bool crops = std::holds_alternative<whg1::CropTo>(step.node->op);
    return reach(std::span(step.node->inputs).first(crops ? 1 : step.node->inputs.size()), views,
                 work * entries);
  }

  // Admits these tensors, unless one is already seen at another scale or a cap would be passed.
  bool reach(std::span<const TensorId> tensors, const Views& views, double work) {
    for (const TensorId tensor : tensors) {
      const auto seen = views_.find(tensor);
      if (seen != views_.end() && !(seen->second.rows.moves_like(views.rows) &&
                                    seen->second.columns.moves_like(views.columns))) {
        return false;
      }
    }
    const std::int64_t rows = std::lcm(cone_.period.rows, views.rows.down);
    const std::int64_t columns = std::lcm(cone_.period.columns, views.columns.down);
    if (Int128{rows} * columns > most_phases ||
        std::max(views.rows.up, views.columns.up) > most_ratio ||
        cone_.tensors.size() >= most_tensors ||
        (work_ + work) * static_cast<double>(rows * columns) > most_work_) {
      cone_.capped = true;
      return false;
    }
    cone_.period.rows = rows;
    cone_.period.columns = columns;
    work_ += work;
    for (const TensorId tensor : tensors) {
      const auto [seen, is_new] = views_.try_emplace(tensor, views);
      seen->second.rows.extent = std::max(seen->second.rows.extent, views.rows.extent);
      seen->second.columns.extent = std::max(seen->second.columns.extent, views.columns.extent);
      if (is_new && steps_[tensor].node != nullptr) waiting_.emplace(steps_[tensor].node, tensor);
    }
    return true;
  }

  const whg1::Graph& graph_;
  const Steps& steps_;
  double most_work_;
  Cone cone_;
  double work_ = 0;
  std::map<TensorId, Views> views_;
  // The last node first, so that all of a tensor's readers come before it.
  std::multimap<const whg1::Node*, TensorId, std::greater<>> waiting_;
};

}  // namespace

Cone cone_of(const whg1::Graph& graph, const Steps& steps, const whg1::Node& node,
             const Kernel& kernel, double most_work) {
  return ConeBuilder(graph, steps, most_work).build(node, kernel);
}

}  // namespace wai::bounds
