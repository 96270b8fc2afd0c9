// The matrix products of the engines `hopper` and `ampere`. A single kernel computes a product's
// integer sums and turns them into results.
#pragma once

#include <memory>
#include <string>

#include "common/engine/cuda/kernels/fused.h"
#include "common/engine/cuda/products.h"

namespace spherepow::gpu {

// MakeFusedProducts ignores any of `kernels` that needs more shared memory than the device has. At
// least one kernel must remain for each kind of product. `instruction` names the kernels' matrix
// instruction, such as "wgmma", and is used only in descriptions for people.
std::unique_ptr<Products> MakeFusedProducts(const std::string& instruction,
                                            const FusedKernels& kernels,
                                            int rows_per_multiprocessor, const DeviceFacts& device);

}  // namespace spherepow::gpu
