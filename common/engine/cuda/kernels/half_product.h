// The kernels that run before and after the `half` engine's matrix products, and why those products
// are exact.
//
// A float16 holds any code, and a float32 any integer up to 2^24. Each sum of a product is the dot
// product of two rows. If the magnitudes of its terms total less than 2^24, the float16 units give
// the exact sum, in whatever order they add. By the Cauchy-Schwarz inequality, that total is at
// most the product of the two rows' Euclidean lengths.
//
// Long rows are therefore cut into pieces, and a piece's number of codes is called its depth. The
// pieces are short enough that the rows of real models meet the bound. A kernel then adds the
// pieces' sums as integers, and checks the bound for every row. If a row breaks the bound, the
// kernel ignores that row's float sums and multiplies the row again in integers.
#pragma once

#include <cuda_runtime_api.h>

#include <algorithm>
#include <cstdint>

#include "common/engine/cuda/kernels/product.h"

namespace spherepow::gpu {

// While StageHalves copies a row of weights, it adds up the squared codes in each span of this many
// codes. Each piece of a product starts where a span does.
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

// StageHalves copies weights as the jobs in `staging` say. The jobs' targets must hold float16
// values. It raises *span_squares to the largest sum of squared codes in any span that it copies.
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

// FinishHalfProduct turns the exact sums into the product's results. For kHidden, it also adds the
// squares of the resulting codes to product.codes.squares.
cudaError_t FinishHalfProduct(ProductKind kind, const Product& product, const FloatSums& sums,
                              cudaStream_t stream);

}  // namespace spherepow::gpu
