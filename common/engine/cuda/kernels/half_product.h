// The kernels that run before and after the `half` engine's matrix products, and why those products
// are exact.
//
// The engine multiplies codes as float16 numbers, and adds the terms in float32. A float16 holds
// any code exactly, and a float32 holds any integer up to 2^24. Each sum of a matrix product is the
// dot product of two rows. If the magnitudes of a sum's terms total less than 2^24, the GPU gives
// the exact sum, in whatever order it adds. By the Cauchy-Schwarz inequality, that total is at most
// the product of the two rows' Euclidean lengths. So the sum is exact if the two lengths multiply
// to less than 2^24.
//
// Long rows could break that bound, so they are cut into pieces. A piece's number of codes is
// called its depth. The pieces are short enough to meet the bound in real models. A kernel then
// adds the pieces' sums as integers, and checks the bound for every row. If a row breaks the bound,
// the kernel ignores that row's float sums and multiplies the row again in integers.
#pragma once

#include <cuda_runtime_api.h>

#include <algorithm>
#include <cstdint>

#include "common/engine/cuda/kernels/product.h"

namespace spherepow::gpu {

// A row of weights is divided into spans of this many codes. While StageHalves copies the row, it
// adds up the squared codes in each span. Every piece starts at the start of a span.
inline constexpr int kSpanDepth = 2048;

// FloatSumsAreExact returns whether float32 sums are sure to be exact for every piece of a row, if
// no piece is deeper than `piece_depth`. `row_squares` is the sum of the whole row's squared codes.
// `span_squares` is the largest such sum in any span of the weights. The function always returns
// true if `piece_depth` is at most 1,040.
SP_HOST_DEVICE bool FloatSumsAreExact(int32_t row_squares, int32_t span_squares, int piece_depth) {
  const int64_t most = int64_t{127 * 127} * piece_depth;
  const int64_t x = std::min(most, int64_t{row_squares});
  const int64_t weights = std::min(most, int64_t{span_squares} * CeilDiv(piece_depth, kSpanDepth));
  return x * weights < int64_t{1} << 48;
}

// StageHalves copies weights as the jobs in `staging` say. The jobs' targets must hold float16
// values. The function also raises *span_squares to the largest sum of squared codes in any span
// that it copies.
cudaError_t StageHalves(const Staging& staging, int32_t* span_squares, cudaStream_t stream);

// FloatSums holds cuBLASLt's sums for `count` of a product's columns, starting at column `first`.
struct FloatSums {
  float* values;  // [pieces, rows, count]
  int first;
  int count;
  // If there is only one piece, this is the product's whole depth. Otherwise it is a multiple of
  // kSpanDepth, and the last piece may be shorter.
  int piece_depth;
  // The largest sum of squared codes in any span of this product's weights, from StageHalves.
  const int32_t* span_squares;
};

// FinishHalfProduct turns the exact sums into the product's results. For kHidden, it also adds the
// squares of the resulting codes to product.codes.squares.
cudaError_t FinishHalfProduct(ProductKind kind, const Product& product, const FloatSums& sums,
                              cudaStream_t stream);

}  // namespace spherepow::gpu
