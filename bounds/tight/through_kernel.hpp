// The linear proof's step through a convolution's sum.
#pragma once

#include "bounds/tight/effort.hpp"
#include "bounds/tight/form.hpp"
#include "bounds/tight/kernel.hpp"

namespace wai::bounds {

// The weights again, in their own width, ordered so that the innermost loop reads them in a row.
class TapOrder {
 public:
  explicit TapOrder(const Kernel& kernel);

  // The form on the input, extended by zeros, that equals `on_sums` on the finished sums.
  // Throws FormTooLarge, also when the time runs out.
  Form substitute(const Form& on_sums, const Effort& effort) const;

 private:
  // Every coefficient fits a Factor, and every sum a Sum.
  template <class Factor, class Sum>
  void add_sums(const Form& on_sums, Form& on_input, const Effort& effort) const;

  Kernel kernel_;
  std::vector<std::uint8_t> weights_;  // [output channel][kh][kw][input channel]
  UInt128 largest_weight_;
};

}  // namespace wai::bounds
