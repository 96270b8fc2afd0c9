// The sealed profile's digest of the final residual stream (protocol §8).
#pragma once

#include <cuda_runtime_api.h>

#include "common/engine/cuda/layout.h"
#include "common/protocol/sha256.h"

namespace spherepow::gpu {

struct ResidualDigestArguments {
  int nonces;
  HalfRows residual;         // [nonces · seq_len, padded_dim]
  Digest* position_digests;  // Room for [nonces · seq_len].
  Digest* residual_digests;  // [nonces]
};

cudaError_t HashResiduals(const Sizes& sizes, const ResidualDigestArguments& arguments,
                          cudaStream_t stream);

}  // namespace spherepow::gpu
