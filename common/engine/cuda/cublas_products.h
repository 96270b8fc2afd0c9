// The `cuda` engine's products: cuBLASLt writes integer sums, and a second kernel turns those sums
// into results.
#pragma once

#include <memory>

#include "common/engine/cuda/products.h"

namespace spherepow::gpu {

std::unique_ptr<Products> MakeCublasProducts(const Sizes& sizes, const DeviceFacts& device);

}  // namespace spherepow::gpu
