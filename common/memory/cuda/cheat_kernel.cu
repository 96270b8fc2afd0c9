// A cheat's walks differ greatly in length, so each warp takes one after another until time is up.
#include "common/memory/cuda/cheat_kernel.h"

#include <cuda/barrier>

#include "common/memory/cuda/warp_walk.cuh"

namespace spherepow::memory {
namespace {

constexpr int kCheatBlocks = 10;  // So many thread blocks run on each multiprocessor.

// An inbox is where a warp receives an item, in shared memory.
struct alignas(128) Inbox {
  GpuItem item;
  cuda::barrier<cuda::thread_scope_block> arrived;
};

__device__ void XorStagedItem(const GpuItem& item, Inbox& inbox, LaneBlock& state) {
  if (threadIdx.x == 0) {
    cuda::memcpy_async(&inbox.item, &item, cuda::aligned_size_t<16>(kItemBytes), inbox.arrived);
  }
  inbox.arrived.arrive_and_wait();
#pragma unroll
  for (int q = 0; q < kQuads; ++q) XorQuad(inbox.item.quads[q][threadIdx.x], q, state);
}

// TakeSteps returns false if the cheat abandons the walk.
__device__ bool TakeSteps(const Cheat& cheat, Inbox& inbox, LaneBlock& state) {
#pragma unroll 1
  for (int step = 0; step < kSteps; ++step) {
    const uint32_t index = NextItem(state, cheat.items);
    const bool missing = index >= cheat.first_missing;
    if (missing && step < cheat.first_served_step) return false;
    if (!missing) {
      XorItem(cheat.on_gpu[index], state);
    } else if (index >= cheat.first_remade) {
      XorRemadeItem(cheat.data_key, index, state);
    } else if (cheat.staged) {
      XorStagedItem(cheat.on_host[index - cheat.first_missing], inbox, state);
    } else {
      XorItem(cheat.on_host[index - cheat.first_missing], state);
    }
    MixLanes(state);
  }
  return true;
}

__global__ void __launch_bounds__(kWarps* kLanes, kCheatBlocks)
    CheatKernel(Cheat cheat, Key key, int64_t cycles, CheatTally* tally) {
  __shared__ WalkProof last_finished[kWarps];
#pragma nv_diag_suppress static_var_with_dynamic_init  // `init` sets the barriers up.
  __shared__ Inbox inboxes[kWarps];
  Inbox& inbox = inboxes[threadIdx.y];
  if (threadIdx.x == 0) init(&inbox.arrived, kLanes);
  __syncthreads();
  const int64_t end = clock64() + cycles;
  uint32_t started = 0;
  uint32_t finished = 0;
  while (__all_sync(kAllLanes, clock64() < end)) {
    const uint32_t nonce = WarpNumber() + started++ * gridDim.x * kWarps;
    LaneBlock state;
    StartWalk(key, nonce, state);
    if (!TakeSteps(cheat, inbox, state)) continue;
    const uint64_t digest = FinishWalk(state);
    if (threadIdx.x == 0) last_finished[threadIdx.y] = {nonce, digest};
    ++finished;
  }
  if (threadIdx.x != 0) return;
  atomicAdd(&tally->started, started);
  atomicAdd(&tally->finished, finished);
  if (finished > 0) AddProof(last_finished[threadIdx.y], &tally->examples);
}

}  // namespace

cudaError_t LaunchCheat(const Cheat& cheat, const Key& key, int multiprocessors, int64_t cycles,
                        CheatTally* tally, cudaStream_t stream) {
  CheatKernel<<<multiprocessors * kCheatBlocks, dim3(kLanes, kWarps), 0, stream>>>(cheat, key,
                                                                                   cycles, tally);
  return cudaGetLastError();
}

}  // namespace spherepow::memory
