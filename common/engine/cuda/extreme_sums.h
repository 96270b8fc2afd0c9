// A test of a CUDA engine's matrix product, with codes that are chosen to give the largest possible
// sums. No real model reaches such sums, so the known answers cannot show whether a GPU computes
// them exactly.
#pragma once

#include "common/engine/cuda/products.h"

namespace spherepow::gpu {

// CheckExtremeSums checks the product of spec §5.6 on rows of `depth` codes. If a bit is wrong, it
// returns DataLoss and says where.
absl::Status CheckExtremeSums(const ProductsFactory& make_products, const DeviceFacts& device,
                              int depth);

}  // namespace spherepow::gpu
