// How codes and values lie in a device's memory. The kernels are given these constants.
#pragma once

#include <cstdint>

#include "common/arithmetic/portable.h"

namespace spherepow::opencl {

// A word is four neighbouring codes of a row. A matrix of codes is cut into panels of kPanelRows
// rows, and stored as an array [panels, words, kPanelRows]. With this layout, a product can copy a
// rectangle of the matrix (a tile) without rearranging it.
inline constexpr int64_t kPanelRows = 32;

// Rows are padded to a multiple of this many codes. The number of codes in a tile's row always
// divides this number.
inline constexpr int64_t kDepthUnit = 128;

constexpr int64_t RowWords(int64_t columns) { return RoundUp(columns, kDepthUnit) / 4; }

// PanelPlace returns the index of word number `word` of row `row`. `words` is the number of words
// in each row.
constexpr int64_t PanelPlace(int64_t row, int64_t word, int64_t words) {
  return (row / kPanelRows * words + word) * kPanelRows + row % kPanelRows;
}

// Matrix units read the weights in slabs of this many rows (kernels/matrix_product.cl). A run is 16
// neighbouring codes of a row. Each step reads kSlabRuns runs from a slab, which is four runs from
// each row.
inline constexpr int64_t kSlabRows = 16;
inline constexpr int64_t kSlabRuns = 64;

// A work-item of attention reads this many words of a key vector or a value vector at a time, even
// if that goes past the last word.
inline constexpr int64_t kHeldWords = 8;

// The output head's rows are padded to a multiple of this many values, and read that many at once.
inline constexpr int64_t kHeadUnit = 16;

// A work-item computes one logit for this many nonces, which share its reads of the output head.
inline constexpr int64_t kItemNonces = 4;

// No buffer may be larger than this, so that kernels can index its float16 values with 32 bits. One
// nonce of any valid shape fits, as its largest buffer has at most 6.4 GB.
inline constexpr int64_t kLargestBuffer = 8'000'000'000;

// An Epilogue says what a product does with its sums.
enum Epilogue {
  kProject,       // Write the queries, keys and values (spec §5.2).
  kAddAttention,  // Add attention's output to the residual (spec §5.4).
  kHidden,        // Write the hidden activation's codes (spec §5.5).
  kAddHidden,     // Add the feed-forward output to the residual (spec §5.6).
};

}  // namespace spherepow::opencl
