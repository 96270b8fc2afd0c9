// The kernels around the `half` engine's products, and why those products are exact.
//
// A float16 holds any code, and a float32 any integer up to 2^24. So the float16 units give the
// exact sum, in whatever order they add, if the magnitudes of all its terms add up to under 2^24.
// By the Cauchy-Schwarz inequality, that total is at most the product of the two rows' lengths.
//
// A long product is therefore cut into pieces of its depth, which are short enough for the rows
// that models have, and the pieces' sums are added as integers. The kernel that adds them checks
// the bound for every row. If a row fails, it ignores the float sums and multiplies in integers.
#pragma once

#include <cuda_runtime_api.h>

#include <algorithm>
#include <cstdint>

#include "common/engine/cuda/kernels/product.h"

namespace spherepow::gpu {

// Staging adds up the squares of a row of weights in spans of this many codes. Each piece of a
// product starts where a span does.
inline constexpr int kSpanDepth = 2048;

// FloatSumsAreExact returns whether float32 sums are sure to be exact for every piece of a row, if
// no piece is deeper than `piece_depth`. `row_squares` is the sum of the whole row's squared codes.
// `span_squares` is the largest such sum in any span of the weights. The result is always true up
// to a depth of 1,040.
SP_HOST_DEVICE bool FloatSumsAreExact(int32_t row_squares, int32_t span_squares, int piece_depth) {
  const int64_t most = int64_t{127 * 127} * piece_depth;
  const int64_t x = std::min(most, int64_t{row_squares});
  const int64_t weights = std::min(most, int64_t{span_squares} * CeilDiv(piece_depth, kSpanDepth));
  return x * weights < int64_t{1} << 48;
}

// StageHalves does the staging jobs, whose targets must hold halves. It raises *span_squares to the
// largest sum of squared codes in any span that it copies.
cudaError_t StageHalves(const Staging& staging, int32_t* span_squares, cudaStream_t stream);

// FloatSums holds cuBLASLt's sums for `count` of a product's columns, starting at column `first`.
struct FloatSums {
  float* values;  // [pieces, rows, count]
  int first;
  int count;
  // The depth of a piece is the product's whole depth, or a multiple of kSpanDepth. The last piece
  // may be shorter.
  int piece_depth;
  // The value that StageHalves left after it staged this product's weights.
  const int32_t* span_squares;
};

// FinishHalfProduct applies the epilogue to the exact sums. For kHidden it also adds to
// product.codes.squares.
cudaError_t FinishHalfProduct(ProductKind kind, const Product& product, const FloatSums& sums,
                              cudaStream_t stream);

}  // namespace spherepow::gpu
