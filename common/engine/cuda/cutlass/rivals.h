// CUTLASS's int8 products, as rivals in the product benchmark. No engine uses them.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <vector>

namespace spherepow::gpu {

// A rival computes codes = x · weightsᵀ · scale, rounded and saturated. All three matrices are
// row-major and 16-byte aligned.
struct RivalProduct {
  const int8_t* x;        // [rows, depth]
  const int8_t* weights;  // [columns, depth]
  int8_t* codes;          // [rows, columns]
  int rows;
  int columns;
  int depth;
  float scale;
};

// A Rival queues the product, and returns false if CUTLASS refuses it.
using Rival = bool (*)(const RivalProduct&, cudaStream_t);

// These rivals need compute capability 9.0.
std::vector<Rival> WgmmaRivals();

// These rivals need compute capability 8.0 or later. If the GPU has too little shared memory for a
// rival, that rival returns false for every product.
std::vector<Rival> MmaSyncRivals();

}  // namespace spherepow::gpu
