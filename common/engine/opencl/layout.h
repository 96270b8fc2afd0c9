// How codes and values lie in a device's memory. The kernels are given these constants.
#pragma once

#include <cstdint>

#include "common/arithmetic/portable.h"

namespace spherepow::opencl {

// A word is four neighbouring codes of a row. A matrix of codes is cut into panels of kPanelRows
// rows, and stored as an array of words with the dimensions [panels, words in a row, kPanelRows].
// With this layout, a product can copy a rectangle of the matrix (a tile) without rearranging it.
inline constexpr int64_t kPanelRows = 32;

// Rows are padded to a multiple of this many codes. A padded row therefore spans a whole number of
// tiles, whichever tile size is used.
inline constexpr int64_t kDepthUnit = 128;

constexpr int64_t RowWords(int64_t columns) { return RoundUp(columns, kDepthUnit) / 4; }

// PanelPlace returns the index of word number `word` of row `row`. `words` is the number of words
// in each row.
constexpr int64_t PanelPlace(int64_t row, int64_t word, int64_t words) {
  return (row / kPanelRows * words + word) * kPanelRows + row % kPanelRows;
}

// The kernel that uses a GPU's matrix instructions (kernels/matrix_product.cl) reads the weights in
// groups of kSlabRows rows, called slabs. A run is 16 neighbouring codes of a row. The kernel reads
// four runs from each of a slab's rows at a time, which makes kSlabRuns runs in all.
inline constexpr int64_t kSlabRows = 16;
inline constexpr int64_t kSlabRuns = 64;

// A work-item of attention reads this many words of a key vector or a value vector at a time. Such
// a read may go past the end of the vector.
inline constexpr int64_t kHeldWords = 8;

// The output head's rows are padded to a multiple of this many values, and a kernel reads this many
// values at once.
inline constexpr int64_t kHeadUnit = 16;

// A work-item computes the same logit for this many nonces, so that one read of the output head
// serves them all.
inline constexpr int64_t kItemNonces = 4;

// No buffer may be larger than this, so that kernels can index its float16 values with 32 bits. A
// batch of one nonce needs no buffer larger than 6.4 GB, so it fits for any valid shape.
inline constexpr int64_t kLargestBuffer = 8'000'000'000;

// An Epilogue says what a product does with its sums.
enum Epilogue {
  kProject,       // Write the queries, keys and values (spec §5.2).
  kAddAttention,  // Add attention's output to the residual (spec §5.4).
  kHidden,        // Write the hidden activation's codes (spec §5.5).
  kAddHidden,     // Add the feed-forward output to the residual (spec §5.6).
};

}  // namespace spherepow::opencl
