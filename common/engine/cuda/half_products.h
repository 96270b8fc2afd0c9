// The `half` engine's products: cuBLASLt multiplies the codes on the float16 units, and a second
// kernel turns the sums into results. kernels/half_product.h says why the sums are exact.
#pragma once

#include <memory>

#include "common/engine/cuda/products.h"

namespace spherepow::gpu {

// A product is cut into pieces along its inner dimension (its depth), so that the float32 sums stay
// exact. PieceDepth returns the depth of one piece. Fewer pieces are faster, because each piece's
// sums must be written to memory. But a deeper piece has larger sums, and a row whose sums might be
// inexact must be multiplied again in integers. PieceDepth chooses as few pieces as it can without
// causing such repeats in a real model. The choice changes the speed, but never the results.
int PieceDepth(ProductKind kind, int depth);

std::unique_ptr<Products> MakeHalfProducts(const Sizes& sizes, const DeviceFacts& device);

}  // namespace spherepow::gpu
