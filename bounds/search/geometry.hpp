// The input sizes and crop scalars with which a graph can be run at all.
#pragma once

#include "bounds/search/random_source.hpp"
#include "bounds/tight/effort.hpp"
#include "bounds/tight/form.hpp"
#include "whg1/eval/decoder.hpp"

namespace wai::bounds {

// The most that the search evaluates of one decode.
constexpr whg1::Cost replay_cost_limit{
    .operations = 10'000'000'000, .peak_bytes = 1U << 29U, .output_elements = 1U << 24U};

// In about nanoseconds of the plain evaluator, and infinite past that limit.
double work_of(const whg1::Cost& cost, std::size_t nodes);

struct Field;

struct Geometry {
  whg1::Plan plan;
  whg1::ScalarValues scalars;
  whg1::Cost cost{};  // of the whole decode
  // The part of the decode that is evaluated, or null for all of it. A request then holds only
  // that part of each input.
  std::shared_ptr<const Field> field{};
  double work = 0;  // of what is evaluated

  Window window_of(TensorId tensor) const;
  UInt128 peak_bytes() const;
};

// Tensors that take little more memory than the program itself.
constexpr UInt128 light_bytes = 4U << 20U;

// The two axes hardly constrain each other, so each has its own list of the sides that the plan
// accepts.
class Geometries {
 public:
  struct SizeIndex {
    std::size_t height = 0;
    std::size_t width = 0;
  };

  Geometries(const whg1::Graph& graph, const Effort& effort);

  // True if no size was found that the plan accepts.
  bool empty() const { return heights_.empty(); }
  SizeIndex top() const { return {heights_.size() - 1, widths_.size() - 1}; }
  // Nothing if the plan refuses it. Its work may be infinite.
  std::optional<Geometry> at(SizeIndex index) const;
  // The same for a size of the first input, which a sized graph's maximum may lower.
  std::optional<Geometry> planned(whg1::Size size) const;
  // At that index, or as far below as it takes to cost no more, or else at the lowest.
  Geometry at_most(SizeIndex index, double most_work,
                   UInt128 most_bytes = replay_cost_limit.peak_bytes) const;
  // Whether a crop reads the scalar, so that changing it may break the plan.
  bool shapes(ScalarId scalar) const { return uses_[scalar] != Use::value; }

 private:
  enum class Use : std::uint8_t { value, start, height, width };
  enum class Lengths : std::uint8_t { side, greatest, least };

  // An input's size is the listed one times `scale` over `over`, unless it is fixed.
  struct Follower {
    whg1::Size scale{1, 1};
    whg1::Size over{1, 1};
    std::optional<whg1::Size> fixed{};
  };

  void settle_least();
  void choose_layout(std::size_t attempt, RandomSource& random);
  std::optional<whg1::Size> any_size(std::span<const std::uint32_t> sides) const;
  std::vector<std::uint32_t> valid_sizes(whg1::Size known, std::uint32_t whg1::Size::*axis,
                                         std::span<const std::uint32_t> sides) const;

  const whg1::Graph& graph_;
  const Effort& effort_;
  Table<ScalarId, Use> uses_;
  std::vector<Follower> followers_;
  Lengths lengths_ = Lengths::side;
  std::vector<std::uint32_t> heights_;
  std::vector<std::uint32_t> widths_;
  Geometry least_;
};

}  // namespace wai::bounds
