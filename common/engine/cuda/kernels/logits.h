// The kernels that compute the logits, by multiplying each nonce's last position with a weight
// matrix called the output head. The product is in float32, and adds in the order of the spec's
// tree sum (spec §2.8, §6.1).
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

#include "common/arithmetic/tree_sum.h"
#include "common/engine/cuda/layout.h"

namespace spherepow::gpu {

// Both operands of the product must first be arranged. An arranged operand is converted to float32,
// cut into tiles of this many rows, and stored in the order in which the product reads them.
inline constexpr int kLogitTileRows = 64;

inline int64_t ArrangedFloats(const Sizes& sizes, int64_t rows) {
  return RoundUp(rows, kLogitTileRows) * RoundUp(sizes.dim, kTreeLanes);
}

// `output` is the output head, as an array [vocab_size, dim] without padding.
cudaError_t ArrangeOutputHead(const Sizes& sizes, Half* output, float* arranged,
                              cudaStream_t stream);

struct LogitArguments {
  int nonces;
  HalfRows last_positions;  // [nonces, padded_dim]
  const Half* gain;         // [padded_dim]
  const float* output;      // The output head, as ArrangeOutputHead wrote it.
  float* x;                 // Room for ArrangedFloats(sizes, nonces).
  float* divisors;          // Room for [nonces].
  float* logits;            // [nonces, vocab_size]
};

cudaError_t ComputeLogits(const Sizes& sizes, const LogitArguments& arguments, cudaStream_t stream);

}  // namespace spherepow::gpu
