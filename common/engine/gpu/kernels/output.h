// From the final residual stream to distances (spec §6).
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

#include "common/engine/gpu/layout.h"
#include "common/protocol/pcg64.h"

namespace spherepow::gpu {

struct LogitArguments {
  int nonces;
  HalfRows last_positions;  // [nonces, padded_dim]
  const Half* gain;         // [padded_dim]
  HalfRows output;          // [vocab_size, padded_dim]
  float* logits;            // [nonces, vocab_size]
};

cudaError_t ComputeLogits(const Sizes& sizes, const LogitArguments& arguments, cudaStream_t stream);

// A permutation of up to this many places is made in shared memory.
inline constexpr int kLargestSharedPermutation = 11 * 1024;

struct DistanceArguments {
  int nonces;
  const float* logits;   // [nonces, vocab_size]
  const Pcg64* streams;  // Of the nonces' permutations.
  const double* target;  // [vocab_size]
  uint32_t* places;      // Room for [nonces, vocab_size], or null if shared memory has it.
  double* distances;     // [nonces]
};

cudaError_t ComputeDistances(const Sizes& sizes, const DistanceArguments& arguments,
                             cudaStream_t stream);

}  // namespace spherepow::gpu
