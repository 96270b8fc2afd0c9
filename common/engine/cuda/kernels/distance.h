// The kernel that permutes the logits and computes distances from them (spec §6.2).
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

#include "common/protocol/pcg64.h"

namespace spherepow::gpu {

// A permutation of up to this many logits is made in shared memory.
inline constexpr int kLargestSharedPermutation = 24 * 1024;

struct DistanceArguments {
  int nonces;
  int vocab_size;
  const float* logits;   // [nonces, vocab_size]
  const Pcg64* streams;  // The random generators for the nonces' permutations.
  const double* target;  // [vocab_size]
  // Room for the permutations, [nonces, vocab_size]. The pointer is null if a permutation fits in
  // shared memory.
  uint32_t* places;
  double* distances;  // [nonces]
};

cudaError_t ComputeDistances(const DistanceArguments& arguments, cudaStream_t stream);

}  // namespace spherepow::gpu
