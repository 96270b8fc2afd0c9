// The `ampere` engine's products, on mma.sync.
#pragma once

#include "common/engine/cuda/kernels/fused.h"

namespace spherepow::gpu::ampere {

// This many rows give each multiprocessor one of the tallest tiles, so that every wave is full.
inline constexpr int kRowsPerMultiprocessor = 192;

const FusedKernels& Kernels();

}  // namespace spherepow::gpu::ampere
