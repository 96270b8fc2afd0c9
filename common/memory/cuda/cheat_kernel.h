// The kernel of cheat_bench: walks by a prover whose GPU lacks a part of its data set.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

#include "common/memory/cuda/kernels.h"

namespace spherepow::memory {

// A cheat says where each item comes from. The GPU holds the items below `first_missing`. From
// there up to `first_remade` they are fetched from the host's memory, and the rest are made again.
struct Cheat {
  Key data_key;
  uint32_t items;
  uint32_t first_missing;
  uint32_t first_remade;
  // A walk that meets a missing item before this step is abandoned. 0 abandons no walk, and kSteps
  // abandons every walk that meets one.
  int first_served_step;
  // Whether fetched items come through shared memory. Hopper copies them there with an engine of
  // its own, so that the other warps' loads do not wait behind them.
  bool staged;
  const GpuItem* on_gpu;   // The item 0.
  const GpuItem* on_host;  // The item `first_missing`, in pinned memory.
};

struct CheatTally {
  unsigned long long started;  // CUDA's atomic additions need this type.
  unsigned long long finished;
  FoundProofs examples;  // Each warp offers the last walk that it finished.
};

// LaunchCheat starts new walks for `cycles` of the GPU's clock, and adds them to `tally`.
cudaError_t LaunchCheat(const Cheat& cheat, const Key& key, int multiprocessors, int64_t cycles,
                        CheatTally* tally, cudaStream_t stream);

}  // namespace spherepow::memory
