// The `hopper` engine's matrix products, which use the instruction wgmma.
#pragma once

#include "common/engine/cuda/kernels/fused.h"

namespace spherepow::gpu::hopper {

// A product's result is computed in tiles. With the `mainnet` shape, the tiles divide evenly among
// the GPU's multiprocessors if the product's number of rows is this number times the number of
// multiprocessors. All of one multiprocessor's tiles then cover the same rows, and differ only in
// their columns.
inline constexpr int kRowsPerMultiprocessor = 128;

// The lists of kernels are empty in a build that does not target Hopper.
const FusedKernels& Kernels();

}  // namespace spherepow::gpu::hopper
