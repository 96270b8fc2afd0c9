// What the kernels of `hopper` and `ampere` have in common. Each kernel computes a matrix product
// in rectangular tiles, and turns the sums in its registers directly into results.
#pragma once

#include <cuda_runtime_api.h>

#include <algorithm>
#include <array>
#include <vector>

#include "common/engine/cuda/kernels/product.h"

namespace spherepow::gpu {

// A band (see TileOrder) of this height covers all the rows of any product.
inline constexpr int kAllRows = 1 << 20;

// A TileOrder numbers a product's tiles in the order in which they are computed. The tiles are cut
// into bands that are `band` tiles high. Within a band, the order goes down each column in turn.
// This order decides which operand stays in the L2 cache.
struct TileOrder {
  int down;
  int across;
  int band;

  static TileOrder Make(const Product& product, int tile_rows, int tile_columns, int band) {
    const int down = CeilDiv(product.rows, tile_rows);
    return {down, CeilDiv(product.columns, tile_columns), std::min(band, down)};
  }

  SP_HOST_DEVICE int count() const { return down * across; }

  // Locate returns the tile's place. x counts tiles down, and y counts tiles across.
  SP_HOST_DEVICE int2 Locate(int tile) const {
    const int top = tile / (band * across) * band;
    const int height = std::min(band, down - top);
    const int in_band = tile - top * across;
    return {top + in_band % height, in_band / height};
  }
};

struct LaunchArguments {
  const Product& product;
  // `staging` names weights for later products, which the kernel copies while it computes this one.
  // It is empty unless can_stage is true.
  const Staging& staging;
  int band;
  int multiprocessors;
  cudaStream_t stream;
};

// A FusedKernel is a compiled kernel for one kind of product.
struct FusedKernel {
  const char* name;  // The name by which a knob selects this kernel.
  cudaError_t (*launch)(const LaunchArguments&);
  int shared_bytes;
  // The size of one tile, and the number of multiprocessors that compute the tile together.
  int tile_rows;
  int tile_columns;
  int multiprocessors;
  bool can_stage;  // Whether spare warps can copy weights for later products (see StagingJob).
  // The kernel's speed on full tiles, relative to the other kernels for the same product.
  double rate;
  // The best height of a band for this kernel, in tiles. 0 means the tallest band whose input rows
  // stay in the L2 cache.
  int band;
};

// FusedKernels lists an engine's kernels, in the order of ProductKind.
using FusedKernels = std::array<std::vector<FusedKernel>, kProductKinds>;

}  // namespace spherepow::gpu
