// Where each tensor's values lie on a user's samples.
#pragma once

#include "bounds/search/random_source.hpp"
#include "bounds/tight/effort.hpp"
#include "certifier/run/compare.hpp"

namespace wai::fit {

class SampleRanges final : private whg1::Observer {
 public:
  // Each level but the last leaves out equally many values at both ends, and fewer than the level
  // before it. The first is the median alone, and the last holds every value.
  static constexpr std::size_t levels = 24;

  SampleRanges() = default;
  // From those samples that are for this role, as long as there is time.
  SampleRanges(const certifier::NamedRoles& model, const certifier::Role& role,
               const certifier::SampleFiles& samples, const bounds::Effort& effort);

  // Nothing if no sample was run.
  std::optional<Range> range(TensorId tensor, std::size_t level) const;

 private:
  struct Values {
    std::vector<std::int64_t> kept;  // a fair choice of them, sorted in the end
    std::size_t count = 0;
    Range all;
  };

  bool wants_intermediates() const override { return false; }
  void stored(TensorId tensor, const whg1::Tensor& values) override;

  std::map<TensorId, Values> tensors_;
  bounds::RandomSource random_{1};
};

}  // namespace wai::fit
