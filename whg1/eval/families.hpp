// The operators of §5. Each gives its output before the policy.
#pragma once

#include "whg1/eval/node_run.hpp"

namespace wai::whg1 {

// sums.cpp
Tensor compute(const Conv& op, const NodeRun& run);
Tensor compute(const ConvTranspose& op, const NodeRun& run);
Tensor compute(const Gram& op, const NodeRun& run);
Tensor compute(const Apply& op, const NodeRun& run);

// requantise.cpp
Tensor compute(const Rescale& op, const NodeRun& run);
Tensor compute(const Chscale& op, const NodeRun& run);
Tensor compute(const Mul& op, const NodeRun& run);
// R(t * m, s, round) + post. The pre bias is already in t.
Exact requantised(Exact t, const Requant::Channel& rq, const Witnessed& show);

// elementwise.cpp
Tensor compute(const Lut16& op, const NodeRun& run);
Tensor compute(const Add& op, const NodeRun& run);
Tensor compute(const ChunkAdd& op, const NodeRun& run);
Tensor compute(const Clamp& op, const NodeRun& run);
Tensor compute(const Relu& op, const NodeRun& run);
Tensor compute(const Abs& op, const NodeRun& run);
Tensor compute(const Leaky& op, const NodeRun& run);
Tensor compute(const Fill& op, const NodeRun& run);

// rearrange.cpp
Tensor compute(const Concat& op, const NodeRun& run);
Tensor compute(const Split& op, const NodeRun& run);
Tensor compute(const PixelShuffle& op, const NodeRun& run);
Tensor compute(const PixelUnshuffle& op, const NodeRun& run);
Tensor compute(const PadRep& op, const NodeRun& run);
Tensor compute(const Crop& op, const NodeRun& run);
Tensor compute(const CropTo& op, const NodeRun& run);
std::vector<Tensor> compute(const SubposSplit& op, const NodeRun& run);
Tensor compute(const SubposMerge& op, const NodeRun& run);

// norms.cpp
Tensor compute(const Igdn& op, const NodeRun& run);
Tensor compute(const LayernormC& op, const NodeRun& run);
Tensor compute(const L2norm& op, const NodeRun& run);

// exponentials.cpp
Tensor compute(const Softmax& op, const NodeRun& run);
Tensor compute(const Sigmoid& op, const NodeRun& run);
Tensor compute(const Elu& op, const NodeRun& run);

}  // namespace wai::whg1
