// The `hopper` engine's products, on wgmma.
#pragma once

#include "common/engine/cuda/kernels/fused.h"

namespace spherepow::gpu::hopper {

// With this many rows for each multiprocessor, every wave of tiles is full on mainnet, and a block
// keeps the same rows throughout.
inline constexpr int kRowsPerMultiprocessor = 128;

// A build for other GPUs has no kernels here.
const FusedKernels& Kernels();

}  // namespace spherepow::gpu::hopper
