// The code that all CUDA engines share. MakeGpuEngine builds an engine for one GPU from one way to
// compute the products.
#pragma once

#include <memory>

#include "common/backend/cuda/runtime.h"
#include "common/engine/cuda/products.h"
#include "common/engine/engine.h"

namespace spherepow::gpu {

std::shared_ptr<Engine> MakeGpuEngine(const std::string& name, const DeviceFacts& device,
                                      ProductsFactory make_products,
                                      bool compares_products = false);

}  // namespace spherepow::gpu
