// What the kernels of the engines `hopper` and `ampere` have in common. Each kernel computes a
// matrix product in rectangular tiles, and turns the sums in its registers directly into results.
#pragma once

#include <cuda_runtime_api.h>

#include <algorithm>
#include <array>
#include <vector>

#include "common/engine/cuda/kernels/product.h"

namespace spherepow::gpu {

// TileOrder, below, cuts a product into horizontal bands. A band of this height covers all the rows
// of any product.
inline constexpr int kAllRows = 1 << 20;

// A TileOrder numbers a product's tiles in the order in which they are computed. The grid of tiles
// is cut into horizontal bands that are `band` tiles high. Within a band, the order goes down each
// column in turn. This order decides which operand stays in the L2 cache.
struct TileOrder {
  int down;
  int across;
  int band;

  static TileOrder Make(const Product& product, int tile_rows, int tile_columns, int band) {
    const int down = CeilDiv(product.rows, tile_rows);
    return {down, CeilDiv(product.columns, tile_columns), std::min(band, down)};
  }

  SP_HOST_DEVICE int count() const { return down * across; }

  // Locate returns the tile's place in the grid of tiles, with the row in x and the column in y.
  SP_HOST_DEVICE int2 Locate(int tile) const {
    const int top = tile / (band * across) * band;
    const int height = std::min(band, down - top);
    const int in_band = tile - top * across;
    return {top + in_band % height, in_band / height};
  }
};

struct LaunchArguments {
  const Product& product;
  // While the kernel computes `product`, it also copies the weights that `staging` lists, for use
  // in later products. `staging` is empty unless FusedKernel::can_stage is true.
  const Staging& staging;
  int band;
  int multiprocessors;
  cudaStream_t stream;
};

// A FusedKernel is a compiled kernel for one kind of product.
struct FusedKernel {
  const char* name;  // The name by which a tuning setting (a Knob) selects this kernel.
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

// FusedKernels holds an engine's kernels, with one list for each ProductKind.
using FusedKernels = std::array<std::vector<FusedKernel>, kProductKinds>;

}  // namespace spherepow::gpu
