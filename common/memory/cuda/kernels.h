// The launches of the CUDA kernels that make, walk and stream a data set.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

#include "common/memory/walk.h"

namespace spherepow::memory {

// An item in a GPU's memory. A lane's block is four quads of words, and each quad lies beside the
// other lanes', so that a warp's load takes 512 bytes in a row.
struct GpuItem {
  uint4 quads[kWords / 4][kLanes];
};
static_assert(sizeof(GpuItem) == kItemBytes);

// LaunchFill makes `count` items of `data`, from the index `first` on.
cudaError_t LaunchFill(const Key& data_key, int64_t first, int64_t count, GpuItem* data,
                       cudaStream_t stream);

// LaunchWalks adds to `found`, whose count must be 0.
cudaError_t LaunchWalks(const GpuItem* data, int64_t items, const Key& key, int64_t nonces,
                        uint64_t threshold, FoundProofs* found, cudaStream_t stream);

// LaunchRepeats writes the digests of the walks of `count` proofs. It reads no data set.
cudaError_t LaunchRepeats(const Key& data_key, int64_t items, const KeyedProof* proofs,
                          int64_t count, uint64_t* digests, cudaStream_t stream);

// LaunchStream XORs every word of the items into `fold`.
cudaError_t LaunchStream(const GpuItem* data, int64_t items, uint32_t* fold, cudaStream_t stream);

}  // namespace spherepow::memory
