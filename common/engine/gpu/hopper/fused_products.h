// The `hopper` engine's products: one kernel for a product, its epilogue and the next staging.
#pragma once

#include <memory>

#include "common/engine/gpu/hopper/heuristics.h"
#include "common/engine/gpu/products.h"

namespace spherepow::gpu::hopper {

std::unique_ptr<Products> MakeFusedProducts(const Plan& plan, const DeviceFacts& device);

}  // namespace spherepow::gpu::hopper
