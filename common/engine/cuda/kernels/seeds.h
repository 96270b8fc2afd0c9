// These kernels seed the random generators of a whole batch, as NonceSeeds does for one nonce
// (protocol §4, §8). The seeding is done on the GPU because, for a small shape, one CPU core would
// take longer to seed a nonce than the GPU takes to run that nonce's forward pass.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

#include "common/protocol/pcg64.h"
#include "common/protocol/sha256.h"

namespace spherepow::gpu {

// The pointers in BatchSeeds point to device memory.
struct BatchSeeds {
  char* prefix;  // What every seed's text starts with: the block hash, "_" and the public key.
  int prefix_bytes;
  int64_t* nonces;
  int count;
};

cudaError_t SeedInputs(const BatchSeeds& seeds, Pcg64* streams, cudaStream_t stream);

// `residual_digests` is null under the gonka profile.
cudaError_t SeedPermutations(const BatchSeeds& seeds, const Digest* residual_digests,
                             Pcg64* streams, cudaStream_t stream);

}  // namespace spherepow::gpu
