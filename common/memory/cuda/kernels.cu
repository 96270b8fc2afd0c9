// The kernels that make, walk and stream a data set. In each, a warp works on one item or one walk
// at a time. While a walk waits for its next item, the GPU runs the other warps.
#include "common/memory/cuda/kernels.h"

#include "common/memory/cuda/warp_walk.cuh"

namespace spherepow::memory {
namespace {

constexpr int kStreamedItems = 16;  // One warp streams so many items.
// So many thread blocks must fit on a multiprocessor, which limits a thread to 40 registers.
constexpr int kResidentBlocks = 12;

dim3 GridFor(int64_t warps) { return static_cast<unsigned>(CeilDiv<int64_t>(warps, kWarps)); }

// Memory §3.
__global__ void __launch_bounds__(kWarps* kLanes)
    FillKernel(Key data_key, uint32_t first, uint32_t count, GpuItem* data) {
  if (WarpNumber() >= count) return;
  const uint32_t index = first + WarpNumber();
  LaneBlock x;
  MakeItem(data_key, index, x);
#pragma unroll
  for (int q = 0; q < kQuads; ++q) {
    data[index].quads[q][threadIdx.x] =
        make_uint4(x[4 * q], x[4 * q + 1], x[4 * q + 2], x[4 * q + 3]);
  }
}

// Memory §4.
__global__ void __launch_bounds__(kWarps* kLanes, kResidentBlocks)
    WalkKernel(const GpuItem* data, uint32_t items, Key key, uint32_t nonces, uint64_t threshold,
               FoundProofs* found) {
  const uint32_t nonce = WarpNumber();
  if (nonce >= nonces) return;
  LaneBlock state;
  StartWalk(key, nonce, state);
#pragma unroll 1
  for (int step = 0; step < kSteps; ++step) {
    XorItem(data[NextItem(state, items)], state);
    MixLanes(state);
  }
  const uint64_t digest = FinishWalk(state);
  if (threadIdx.x == 0 && digest < threshold) AddProof({nonce, digest}, found);
}

__global__ void __launch_bounds__(kWarps* kLanes)
    RepeatKernel(Key data_key, uint32_t items, const KeyedProof* proofs, uint32_t count,
                 uint64_t* digests) {
  if (WarpNumber() >= count) return;
  const KeyedProof& keyed = proofs[WarpNumber()];
  LaneBlock state;
  StartWalk(keyed.key, keyed.proof.nonce, state);
#pragma unroll 1
  for (int step = 0; step < kSteps; ++step) {
    XorRemadeItem(data_key, NextItem(state, items), state);
    MixLanes(state);
  }
  const uint64_t digest = FinishWalk(state);
  if (threadIdx.x == 0) digests[WarpNumber()] = digest;
}

__global__ void __launch_bounds__(kWarps* kLanes)
    StreamKernel(const GpuItem* data, uint32_t items, uint32_t* fold) {
  const uint32_t first = WarpNumber() * kStreamedItems;
  uint32_t words = 0;
  for (uint32_t index = first; index < min(first + kStreamedItems, items); ++index) {
#pragma unroll
    for (int q = 0; q < kQuads; ++q) {
      const uint4 quad = __ldcs(&data[index].quads[q][threadIdx.x]);
      words ^= quad.x ^ quad.y ^ quad.z ^ quad.w;
    }
  }
  words = __reduce_xor_sync(kAllLanes, words);
  if (threadIdx.x == 0) atomicXor(fold, words);
}

}  // namespace

cudaError_t LaunchFill(const Key& data_key, int64_t first, int64_t count, GpuItem* data,
                       cudaStream_t stream) {
  FillKernel<<<GridFor(count), dim3(kLanes, kWarps), 0, stream>>>(data_key, first, count, data);
  return cudaGetLastError();
}

cudaError_t LaunchWalks(const GpuItem* data, int64_t items, const Key& key, int64_t nonces,
                        uint64_t threshold, FoundProofs* found, cudaStream_t stream) {
  WalkKernel<<<GridFor(nonces), dim3(kLanes, kWarps), 0, stream>>>(data, items, key, nonces,
                                                                   threshold, found);
  return cudaGetLastError();
}

cudaError_t LaunchRepeats(const Key& data_key, int64_t items, const KeyedProof* proofs,
                          int64_t count, uint64_t* digests, cudaStream_t stream) {
  RepeatKernel<<<GridFor(count), dim3(kLanes, kWarps), 0, stream>>>(data_key, items, proofs, count,
                                                                    digests);
  return cudaGetLastError();
}

cudaError_t LaunchStream(const GpuItem* data, int64_t items, uint32_t* fold, cudaStream_t stream) {
  const dim3 grid = GridFor(CeilDiv<int64_t>(items, kStreamedItems));
  StreamKernel<<<grid, dim3(kLanes, kWarps), 0, stream>>>(data, items, fold);
  return cudaGetLastError();
}

}  // namespace spherepow::memory
