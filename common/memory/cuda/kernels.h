// These functions launch the CUDA kernels of the proof of memory (docs/memory.md). A data set is an
// array of random items. A walk is a series of random reads from the data set. Each walk has a
// number (its nonce) and a 64-bit result (its digest). A walk with a small digest is a proof.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

#include "common/memory/walk.h"

namespace spherepow::memory {

// A GpuItem is an item as it lies in a GPU's memory. Each of a warp's 32 threads (lanes) owns 16
// words of it, in four groups of four words (quads). The first quads of all lanes are stored
// together, then the second quads, and so on, so that each load by a warp reads 512 consecutive
// bytes.
struct GpuItem {
  uint4 quads[kWords / 4][kLanes];
};
static_assert(sizeof(GpuItem) == kItemBytes);

// LaunchFill generates `count` items of `data`, beginning at index `first`.
cudaError_t LaunchFill(const Key& data_key, int64_t first, int64_t count, GpuItem* data,
                       cudaStream_t stream);

// LaunchWalks does the walks of the nonces 0 to `nonces` − 1. A walk is written to `found` if its
// digest is below `threshold`. Set `found->count` to 0 first.
cudaError_t LaunchWalks(const GpuItem* data, int64_t items, const Key& key, int64_t nonces,
                        uint64_t threshold, FoundProofs* found, cudaStream_t stream);

// LaunchRepeats does the walks of `count` proofs again, and writes their digests. It generates each
// item instead of reading a data set.
cudaError_t LaunchRepeats(const Key& data_key, int64_t items, const KeyedProof* proofs,
                          int64_t count, uint64_t* digests, cudaStream_t stream);

// LaunchStream XORs every word of the items into `fold`.
cudaError_t LaunchStream(const GpuItem* data, int64_t items, uint32_t* fold, cudaStream_t stream);

}  // namespace spherepow::memory
