// The arguments of a layer's four matrix products, on any CUDA engine. Before a product runs, its
// weights are staged, which means copied from the pool into an aligned buffer. The names wq, wk,
// wv, wo, w1, w2 and w3 are those of a layer's weight matrices.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

#include "common/arithmetic/scalar.h"
#include "common/engine/cuda/layout.h"

namespace spherepow::gpu {

enum class ProductKind {
  kQkv,     // This product joins wq, wk and wv, and writes `halves` (spec §5.2).
  kOut,     // This product uses wo, and adds to `halves` (spec §5.4).
  kHidden,  // This product joins w1 and w3, and writes `codes` (spec §5.5).
  kDown,    // This product uses w2, and adds to `halves` (spec §5.6).
};
inline constexpr int kProductKinds = 4;

constexpr const char* ProductName(ProductKind kind) {
  constexpr const char* kNames[kProductKinds] = {"wq wk wv", "wo", "w1 w3", "w2"};
  return kNames[static_cast<int>(kind)];
}

inline int ProductColumns(const Sizes& sizes, ProductKind kind) {
  if (kind == ProductKind::kQkv) return sizes.padded_qkv();
  return kind == ProductKind::kHidden ? 2 * sizes.padded_hidden() : sizes.padded_dim();
}

inline int ProductDepth(const Sizes& sizes, ProductKind kind) {
  return kind == ProductKind::kDown ? sizes.padded_hidden() : sizes.padded_dim();
}

// A product's outputs come in column groups of 32, and each output has one row of weights. In
// CodeOrder::kTiled, staging reorders the 32 rows of each group. PlaceInGroup takes an output's
// number in its group (0 to 31), and returns the new place of that output's row.
//
// Tensor cores spread a group's columns over four threads. The first thread gets columns 0, 1, 8,
// 9, 16, 17, 24 and 25, for example. Staging puts the rows for outputs 0 to 7 in those places, and
// does likewise for the other threads. So each thread gets eight neighbouring outputs, and stores
// them at once.
SP_HOST_DEVICE int PlaceInGroup(int output) {
  return output % 8 / 2 * 8 + output / 8 * 2 + output % 2;
}

// A StagingJob copies a matrix from the pool into an aligned operand. In the pool, the matrix may
// start at any byte. The rows are written in groups of kColumnGroup, and the groups start
// `group_stride` rows apart. Columns past `width` are filled with other bytes of the pool. That is
// harmless, as those bytes are multiplied only by the zeros that pad the other operand.
struct StagingJob {
  const int8_t* source;
  CodeMatrix target;
  int rows;
  int width;
  int first_row;
  int group_stride;

  // TargetRow returns the target's row for this row of the source.
  SP_HOST_DEVICE int TargetRow(int row) const {
    const int in_group = row % kColumnGroup;
    return first_row + row / kColumnGroup * group_stride +
           (target.tiled() ? PlaceInGroup(in_group) : in_group);
  }
};

// How far past a matrix's last byte a job may read.
inline constexpr int kStagingOverread = 32;

struct Staging {
  StagingJob jobs[7];
  int count = 0;

  void Add(const StagingJob& job) { jobs[count++] = job; }
};

struct Product {
  CodeMatrix x;        // [rows, depth]
  CodeMatrix weights;  // [columns, depth]. For kHidden, column groups of w1 and w3 alternate.
  int rows;
  int columns;  // The count is a multiple of kColumnGroup.
  int depth;    // The depth is a multiple of kDepthBlock.
  const FeedForwardScales* scales;
  HalfRows halves;
  CodeMatrix codes;
};

// StageWeights does the staging jobs in a separate kernel.
cudaError_t StageWeights(const Staging& staging, cudaStream_t stream);

// FinishProduct turns integer sums into the product's results. `sums` is row-major [rows, count],
// and holds the product's columns from `first` on.
cudaError_t FinishProduct(ProductKind kind, const Product& product, const int32_t* sums, int first,
                          int count, cudaStream_t stream);

}  // namespace spherepow::gpu
