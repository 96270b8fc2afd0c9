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

// PoolChunking says how the stream's draws are cut into chunks. It changes the speed, but never a
// value.
struct PoolChunking {
  int64_t draws = 1 << 16;
  // A chunk may begin in the middle of an attempt to draw a normal value. Decoding from this many
  // draws earlier almost always finds where the chunk's first attempt starts. If that guess was
  // wrong, the chunk is decoded again.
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
