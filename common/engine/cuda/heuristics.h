// These heuristics choose the fused kernel for a product on a GPU, and decide how far a batch
// should grow. They need no GPU to run.
#pragma once

#include <span>

#include "common/backend/cuda/gpus.h"
#include "common/engine/cuda/kernels/fused.h"

namespace spherepow::gpu {

// ChooseKernel returns the kernel whose waves of tiles would end soonest. `kernels` must not be
// empty.
const FusedKernel& ChooseKernel(std::span<const FusedKernel> kernels, const Product& product,
                                const DeviceFacts& device);

int ChooseBand(const FusedKernel& kernel, const Product& product, const DeviceFacts& device);

// HidesStaging returns whether the product lasts long enough for a kernel's spare warps to do the
// staging meanwhile.
bool HidesStaging(const Product& product, const Staging& staging);

// UsefulDoublings returns how many times it pays a long search to double a batch of `operations`
// operations.
int UsefulDoublings(double operations, const DeviceFacts& device);

}  // namespace spherepow::gpu
