// The products of `hopper` and `ampere`: one kernel for a product and its epilogue.
#pragma once

#include <memory>
#include <string>

#include "common/engine/cuda/kernels/fused.h"
#include "common/engine/cuda/products.h"

namespace spherepow::gpu {

// MakeFusedProducts uses those `kernels` that fit in the device's shared memory. At least one must
// fit for each product. `instruction` is the kernels' name in descriptions for people.
std::unique_ptr<Products> MakeFusedProducts(const std::string& instruction,
                                            const FusedKernels& kernels,
                                            int rows_per_multiprocessor, const DeviceFacts& device);

}  // namespace spherepow::gpu
