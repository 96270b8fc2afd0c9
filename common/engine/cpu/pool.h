// GeneratePool generates the weight pool on all cores, a piece at a time (protocol §3).
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "common/backend/cpu/workers.h"
#include "common/engine/cpu/kernels.h"

namespace spherepow::cpu {

// The pool's values come from one stream of random numbers, called draws. PoolChunking says how the
// draws are cut into chunks for the workers. The chunking changes the speed, but never the pool.
struct PoolChunking {
  int64_t draws = 1 << 16;
  // Workers decode the draws into normally distributed values. One attempt to make a value can use
  // several draws, so a chunk may begin in the middle of an attempt. A worker therefore starts
  // decoding this many draws before its chunk. By the time it reaches the chunk, it is almost
  // always in step with the true attempts. If it is not, the chunk is decoded again.
  int64_t lead_in = 32;
};

// A PoolSink is called once with each piece of the pool, from any worker. `values` are valid only
// during the call.
using PoolSink = absl::FunctionRef<void(int64_t start, std::span<const Half> values)>;

absl::Status GeneratePool(const std::string& block_hash, int64_t size, const Kernels& kernels,
                          Workers& workers, const CancelCheck& cancelled, PoolSink sink,
                          const PoolChunking& chunking = {});

// PoolScratchBytes returns the most memory that GeneratePool holds.
int64_t PoolScratchBytes(int64_t size, int threads);

}  // namespace spherepow::cpu
