// cheat_bench uses this kernel to measure how well a prover can cheat in the proof of memory
// (docs/memory.md). The proof consists of walks, which are series of random reads from a data set
// of items. The cheating prover keeps only a part of the data set on its GPU.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

#include "common/memory/cuda/kernels.h"

namespace spherepow::memory {

// A Cheat says where each item comes from, by the item's index:
// - Items below `first_missing` are in the GPU's memory. All later items are called missing.
// - Items from `first_missing` to `first_remade` − 1 are fetched from the host's memory.
// - Items from `first_remade` on are generated again whenever they are needed.
struct Cheat {
  Key data_key;
  uint32_t items;
  uint32_t first_missing;
  uint32_t first_remade;
  // A walk has kSteps steps, counted from 0, and reads one item in each. From step
  // `first_served_step` on, the cheat fetches or generates the missing items. If an earlier step
  // needs a missing item, the cheat abandons the walk. So a value of 0 abandons no walk, and kSteps
  // abandons every walk that needs a missing item.
  int first_served_step;
  // If `staged` is true, items from the host are first copied to shared memory. A Hopper GPU has
  // separate hardware for that copy, so the other warps' loads do not wait for it.
  bool staged;
  const GpuItem* on_gpu;   // This points to item 0.
  const GpuItem* on_host;  // This points to item `first_missing`, in pinned memory.
};

struct CheatTally {
  unsigned long long started;  // CUDA's atomic additions need this type.
  unsigned long long finished;
  FoundProofs examples;  // Each warp adds the last walk that it finished.
};

// LaunchCheat keeps starting walks for `cycles` cycles of the GPU's clock, and counts them in
// `tally`.
cudaError_t LaunchCheat(const Cheat& cheat, const Key& key, int multiprocessors, int64_t cycles,
                        CheatTally* tally, cudaStream_t stream);

}  // namespace spherepow::memory
