// The kernel that normalises and quantises whole rows, in one pass over memory (spec §5.1, §5.4).
#pragma once

#include <cuda_runtime_api.h>

#include "common/arithmetic/scalar.h"
#include "common/engine/cuda/layout.h"

namespace spherepow::gpu {

struct RowArguments {
  HalfRows values;
  int rows;
  // The norm's gain has padded_dim values. If `gain` is null, the rows are quantised without a
  // norm.
  const Half* gain;
  CodeMatrix codes;
  // The kernel writes each row's scales here. FeedForwardScales::gate gets the scale for the row's
  // next matrix product. The members `code` and `output` are set only if `gain` is not null.
  FeedForwardScales* scales;
};

cudaError_t QuantiseRows(const Sizes& sizes, const RowArguments& arguments, cudaStream_t stream);

}  // namespace spherepow::gpu
