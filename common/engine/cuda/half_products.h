// The `half` engine's products: cuBLASLt multiplies the codes on the float16 units, and a second
// kernel finishes the sums. kernels/half_product.h says why they are exact.
#pragma once

#include <memory>

#include "common/engine/cuda/products.h"

namespace spherepow::gpu {

// PieceDepth returns the depth of the pieces into which a product is cut. Each piece writes its own
// sums, so the depth is as large as the codes of real models allow. It changes the speed, but never
// the results.
int PieceDepth(ProductKind kind, int depth);

std::unique_ptr<Products> MakeHalfProducts(const Sizes& sizes, const DeviceFacts& device);

}  // namespace spherepow::gpu
