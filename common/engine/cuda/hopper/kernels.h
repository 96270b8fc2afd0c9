// The `hopper` engine's matrix products, which use the instruction wgmma.
#pragma once

#include "common/engine/cuda/kernels/fused.h"

namespace spherepow::gpu::hopper {

// A product's result is computed in tiles. If a mainnet product has this many rows for each
// multiprocessor, the tiles divide evenly among the multiprocessors. Each multiprocessor then stays
// on the same rows, and moves across the columns.
inline constexpr int kRowsPerMultiprocessor = 128;

// The lists of kernels are empty in a build that does not target Hopper.
const FusedKernels& Kernels();

}  // namespace spherepow::gpu::hopper
