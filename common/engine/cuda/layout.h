// How tensors lie in device memory. Rows are padded with zeros, so that every kernel can move whole
// 16-byte vectors for any shape. The zeros change no sum.
#pragma once

#include <cstdint>

#include "common/arithmetic/half.h"
#include "common/arithmetic/portable.h"

namespace spherepow::gpu {

// The inner dimension (the depth) of a product is a multiple of this.
inline constexpr int kDepthBlock = 128;
// A product's outputs come in groups of this many: eight for each of four neighbouring threads.
inline constexpr int kColumnGroup = 32;

// Sizes holds a shape's sizes, and computes the padded ones.
struct Sizes {
  int dim, hidden, seq_len, n_heads, n_kv_heads, head_dim, vocab_size;
  float norm_eps;
  float head_factor;

  SP_HOST_DEVICE int kv_dim() const { return n_kv_heads * head_dim; }
  SP_HOST_DEVICE int padded_dim() const { return RoundUp(dim, kDepthBlock); }
  SP_HOST_DEVICE int padded_hidden() const { return RoundUp(hidden, kDepthBlock); }
  SP_HOST_DEVICE int padded_head() const { return RoundUp(head_dim, kColumnGroup); }
  // Queries, keys and values share a row. Each of the three begins at the start of a column group.
  SP_HOST_DEVICE int key_column() const { return RoundUp(dim, kColumnGroup); }
  SP_HOST_DEVICE int value_column() const { return key_column() + RoundUp(kv_dim(), kColumnGroup); }
  SP_HOST_DEVICE int padded_qkv() const { return value_column() + RoundUp(kv_dim(), kColumnGroup); }
};

// HalfRows points to rows of float16 values, each 16-byte aligned.
struct HalfRows {
  Half* data;
  int64_t stride;

  SP_HOST_DEVICE Half* Row(int64_t row) const { return data + row * stride; }
  // LastOfEvery takes the rows in groups of `count`, and returns a view of each group's last row.
  HalfRows LastOfEvery(int64_t count) const { return {Row(count - 1), stride * count}; }
};

enum class CodeOrder {
  kRowMajor,  // Row-major int8, as cuBLASLt reads it.
  // The matrix is stored in blocks of 128 columns. Within a block, each row's 16-byte pieces are
  // permuted (swizzled) into the order that the matrix instruction wgmma expects in shared memory.
  // A tile is a range of neighbouring rows within one block. A tile is contiguous in memory, so one
  // bulk copy loads it.
  kTiled,
  kHalves,  // Row-major, with each code held as a float16.
};

// A CodeMatrix is a matrix of codes. Its strides and offsets count codes, not bytes.
struct CodeMatrix {
  int8_t* data;
  int64_t block_stride;
  int row_stride;
  int swizzle_mask;
  // In a matrix with the order kHalves, this array holds the sum of each row's squared codes. In
  // any other matrix the pointer is null. The kernels that write activations fill in the array, but
  // the kernels that copy weights do not.
  int32_t* squares = nullptr;

  // A kernel may read up to this many rows beyond the end of the matrix, but never uses what it
  // reads there.
  static constexpr int kOverhangRows = 512;

  static int64_t Bytes(int64_t rows, int width, CodeOrder order) {
    if (order == CodeOrder::kHalves) return rows * width * int64_t{sizeof(Half)};
    return RoundUp(rows, 8) * width + kOverhangRows * kDepthBlock;
  }

  // `width` is a multiple of kDepthBlock.
  static CodeMatrix Make(int8_t* data, int64_t rows, int width, CodeOrder order) {
    if (order != CodeOrder::kTiled) return {data, kDepthBlock, width, 0};
    return {data, RoundUp(rows, 8) * kDepthBlock, kDepthBlock, 7};
  }

  SP_HOST_DEVICE bool tiled() const { return swizzle_mask != 0; }
  SP_HOST_DEVICE bool holds_halves() const { return squares != nullptr; }

  // HalfAt returns where a code lies in a matrix with the order kHalves.
  SP_HOST_DEVICE Half* HalfAt(int row, int column) const {
    return reinterpret_cast<Half*>(data) + int64_t{row} * row_stride + column;
  }

  // Tile returns where row `row` starts within the block of columns numbered `block`. The matrix
  // must be tiled.
  SP_HOST_DEVICE const int8_t* Tile(int row, int block) const {
    return data + block * block_stride + int64_t{row} * kDepthBlock;
  }

  // Offset returns where a code lies. Sixteen columns that start at a multiple of 16 are
  // contiguous.
  SP_HOST_DEVICE int64_t Offset(int row, int column) const {
    const auto unsigned_column = static_cast<unsigned>(column);
    return unsigned_column / kDepthBlock * block_stride + int64_t{row} * row_stride +
           (unsigned_column % kDepthBlock ^ (row & swizzle_mask) << 4);
  }
};

}  // namespace spherepow::gpu
