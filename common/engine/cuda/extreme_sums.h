// A test of a CUDA engine's product, on codes that make its sums as large as possible. No real
// model reaches such sums, so the known answers cannot show whether a GPU's matrix units keep every
// bit.
#pragma once

#include "common/engine/cuda/products.h"

namespace spherepow::gpu {

// CheckExtremeSums checks the product of spec §5.6 on rows of `depth` codes. If a bit is wrong, it
// returns DataLoss and says where.
absl::Status CheckExtremeSums(const ProductsFactory& make_products, const DeviceFacts& device,
                              int depth);

}  // namespace spherepow::gpu
