// The choices that shape one of Hopper's fused products. They change its speed, never a bit.
#pragma once

#include <cuda_runtime_api.h>

#include "common/engine/gpu/kernels/product.h"

namespace spherepow::gpu::hopper {

enum class Schedule {
  kTogether,  // The two warpgroups share one tile, and so the weights that they load.
  kInTurns,   // Each has its own tile, and one's epilogue hides behind the other's products.
};

struct TileConfig {
  int group_rows;    // Of each warpgroup's part of a tile: 64 or 128.
  int tile_columns;  // 128, 192, 224 or 256.
  int stages;        // Blocks of depth of the weights that shared memory holds.
  int row_slots;     // And of x: at least as many. More can be kept from one tile to the next.
  Schedule schedule;
  // A cluster's tiles. Those above one another load their weights once, and those side by side
  // their x.
  int cluster_down;
  int cluster_across;

  constexpr int groups_on_tile() const { return schedule == Schedule::kTogether ? 2 : 1; }
  constexpr int tile_rows() const { return groups_on_tile() * group_rows; }
  constexpr int cluster_size() const { return cluster_down * cluster_across; }
  constexpr int cluster_rows() const { return tile_rows() * cluster_down; }
  constexpr int cluster_columns() const { return tile_columns * cluster_across; }
  // With room for the barriers, and for aligning the operands to 1024 bytes.
  constexpr int shared_bytes() const {
    return (stages * tile_columns + row_slots * tile_rows()) * kDepthBlock + stages * 16 + 1024;
  }

  friend constexpr bool operator==(const TileConfig&, const TileConfig&) = default;
};

// A band that covers any product.
inline constexpr int kAllRows = 1 << 20;

struct LaunchArguments {
  const Product& product;
  const Staging& staging;  // Done by the loading warpgroup's spare warps.
  // Tiles are taken in bands of this many clusters' rows, down each column of a band in turn. That
  // decides which operand stays in the L2 cache.
  int band;

  cudaStream_t stream;
};

// A compiled kernel.
struct Kernel {
  ProductKind kind;
  TileConfig config;
  cudaError_t (*launch)(const LaunchArguments&);
};

}  // namespace spherepow::gpu::hopper
