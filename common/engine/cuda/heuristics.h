// These heuristics choose a FusedKernel (kernels/fused.h) for a matrix product on a GPU, and decide
// how large a batch should be. They need no GPU to run.
#pragma once

#include <span>

#include "common/backend/cuda/gpus.h"
#include "common/engine/cuda/kernels/fused.h"

namespace spherepow::gpu {

// ChooseKernel returns the kernel that is estimated to finish the product soonest. `kernels` must
// not be empty.
const FusedKernel& ChooseKernel(std::span<const FusedKernel> kernels, const Product& product,
                                const DeviceFacts& device);

int ChooseBand(const FusedKernel& kernel, const Product& product, const DeviceFacts& device);

// Staging is the copying of weights that later products need. A kernel's spare warps can do that
// copying while its other warps compute `product`. HidesStaging estimates whether `staging` would
// be finished by the time the product is.
bool HidesStaging(const Product& product, const Staging& staging);

// UsefulDoublings returns how many times a long search should double its batch size to compute more
// nonces a second. `operations` is the number of arithmetic operations in one batch before any
// doubling.
int UsefulDoublings(double operations, const DeviceFacts& device);

}  // namespace spherepow::gpu
