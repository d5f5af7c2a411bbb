// whg1/fast/ gives the results of whg1/eval/ sooner, in machine integers and vector instructions.
// Each node measures its real operands, and takes the narrowest integers that cannot overflow on
// them, so it rests on no proof. Whatever it cannot do that way, and each node whose intermediates
// an observer wants, it leaves to the plain evaluator. Start here; sums.cpp has the convolutions.
#pragma once

#include "whg1/eval/decoder.hpp"
#include "whg1/lanes.hpp"

namespace wai::whg1::fast {

struct Machine {
  ForEach for_each = one_by_one;
  Lanes lanes = best_lanes();
};

Evaluator evaluator(Machine machine = {});

}  // namespace wai::whg1::fast
