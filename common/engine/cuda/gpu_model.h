// The code that all CUDA engines share. The engines differ only in how they compute matrix
// products, so MakeGpuEngine builds an engine for one GPU from `make_products`.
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
