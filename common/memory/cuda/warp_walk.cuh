// These functions do one walk of the proof of memory on a GPU (docs/memory.md §3 and §4). In each
// step, a walk reads one item of a data set and mixes it into the walk's state.
//
// One warp does one walk. Each of the warp's 32 threads (lanes) keeps 16 words of the state in
// registers. Every function but AddProof must be called by all threads of the warp together.
#pragma once

#include <cstdint>

#include "common/memory/chacha.h"
#include "common/memory/cuda/kernels.h"

namespace spherepow::memory {

inline constexpr int kWarps = 4;  // A thread block has this many warps.
inline constexpr unsigned kAllLanes = ~0U;
inline constexpr int kQuads = kWords / 4;

using LaneBlock = uint32_t[kWords];

__device__ inline uint32_t WarpNumber() { return blockIdx.x * kWarps + threadIdx.y; }

__device__ inline void MakeItem(const Key& data_key, uint32_t index, LaneBlock& item) {
  SetBlock(data_key, index, threadIdx.x, kItemDomain, item);
  Stir<ShiftRotation>(item, kItemDoubleRounds);
}

__device__ inline void StartWalk(const Key& key, uint32_t nonce, LaneBlock& state) {
  SetBlock(key, nonce, threadIdx.x, kWalkDomain, state);
  Stir<ShiftRotation>(state, kWalkDoubleRounds);
}

// NextItem returns the index of the item that the walk reads next.
__device__ inline uint32_t NextItem(const LaneBlock& state, uint32_t items) {
  return NamedItem(__reduce_xor_sync(kAllLanes, state[0]), items);
}

__device__ inline void XorQuad(uint4 quad, int q, LaneBlock& state) {
  state[4 * q] ^= quad.x;
  state[4 * q + 1] ^= quad.y;
  state[4 * q + 2] ^= quad.z;
  state[4 * q + 3] ^= quad.w;
}

// XorItem is the first half of a step: it XORs an item into the state. It uses streaming loads,
// because the item will not be read again soon.
__device__ inline void XorItem(const GpuItem& item, LaneBlock& state) {
#pragma unroll
  for (int q = 0; q < kQuads; ++q) XorQuad(__ldcs(&item.quads[q][threadIdx.x]), q, state);
}

// XorRemadeItem is like XorItem, but generates the item instead of reading it.
__device__ inline void XorRemadeItem(const Key& data_key, uint32_t index, LaneBlock& state) {
  LaneBlock item;
  MakeItem(data_key, index, item);
#pragma unroll
  for (int w = 0; w < kWords; ++w) state[w] ^= item[w];
}

// MixLanes is the second half of a step: it mixes each lane's words, and then exchanges words
// between the lanes.
__device__ inline void MixLanes(LaneBlock& state) {
  DoubleRound<ShiftRotation>(state);
  // A shuffle takes its source lane modulo 32.
#pragma unroll
  for (int w = 1; w < kWords; ++w) state[w] = __shfl_sync(kAllLanes, state[w], threadIdx.x + w);
}

// FinishWalk returns the walk's 64-bit result to every lane.
__device__ inline uint64_t FinishWalk(LaneBlock& state) {
  Stir<ShiftRotation>(state, kWalkDoubleRounds);
  const uint64_t high = __reduce_xor_sync(kAllLanes, state[1]);
  return high << 32 | __reduce_xor_sync(kAllLanes, state[0]);
}

// AddProof appends a proof to `found`. Only one lane of the warp calls it.
__device__ inline void AddProof(const WalkProof& proof, FoundProofs* found) {
  const uint32_t place = atomicAdd(&found->count, 1);
  if (place < kMostProofs) found->places[place] = proof;
}

}  // namespace spherepow::memory
