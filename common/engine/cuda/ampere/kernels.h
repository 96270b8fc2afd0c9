// The `ampere` engine's matrix products, which use the instruction mma.sync.
#pragma once

#include "common/engine/cuda/kernels/fused.h"

namespace spherepow::gpu::ampere {

// A product's result is computed in tiles, and the tallest tile has this many rows. The tiles
// divide evenly among the GPU's multiprocessors if the product's number of rows is this number
// times the number of multiprocessors.
inline constexpr int kRowsPerMultiprocessor = 192;

const FusedKernels& Kernels();

}  // namespace spherepow::gpu::ampere
