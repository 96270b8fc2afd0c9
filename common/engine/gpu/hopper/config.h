// The choices that shape one of Hopper's fused products. They change its speed, never a bit.
#pragma once

#include <cuda_runtime_api.h>

#include "common/engine/gpu/kernels/product.h"

namespace spherepow::gpu::hopper {

enum class Schedule {
  kTogether,  // The two warpgroups share one tile, and so the weights that they load.
  kInTurns,   // Each has its own tile, and one's epilogue hides behind the other's products.
};

// What the two blocks of a cluster load once for both.
enum class Sharing { kNothing, kWeights, kRows };

struct TileConfig {
  int group_rows;    // Of each warpgroup's part of a tile: 64 or 128.
  int tile_columns;  // 128, 192, 224 or 256.
  int stages;        // Blocks of depth that shared memory holds.
  Schedule schedule;
  Sharing sharing;

  constexpr int groups_on_tile() const { return schedule == Schedule::kTogether ? 2 : 1; }
  constexpr int tile_rows() const { return groups_on_tile() * group_rows; }
  constexpr int cluster_size() const { return sharing == Sharing::kNothing ? 1 : 2; }
  constexpr int cluster_rows() const {
    return tile_rows() * (sharing == Sharing::kWeights ? 2 : 1);
  }
  constexpr int cluster_columns() const {
    return tile_columns * (sharing == Sharing::kRows ? 2 : 1);
  }
  constexpr int stage_bytes() const { return (tile_rows() + tile_columns) * kDepthBlock; }
  // With room for the barriers, and for aligning the stages to 1024 bytes.
  constexpr int shared_bytes() const { return stages * (stage_bytes() + 16) + 1024; }

  friend constexpr bool operator==(const TileConfig&, const TileConfig&) = default;
};

struct LaunchArguments {
  const Product& product;
  const Staging& staging;  // Done by the loading warpgroup's spare warps.
  // Tiles are taken in bands of this many clusters' rows, down each column of a band in turn. That
  // decides which operand stays in the L2 cache.
  int band;
  int multiprocessors;
  cudaStream_t stream;
};

// A compiled kernel.
struct Kernel {
  ProductKind kind;
  TileConfig config;
  cudaError_t (*launch)(const LaunchArguments&);
};

}  // namespace spherepow::gpu::hopper
