// Nonces' inputs, generated on a stream of their own, one batch ahead of the layers.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "common/engine/gpu/kernels/normals.h"
#include "common/engine/gpu/layout.h"
#include "common/engine/gpu/runtime.h"

namespace spherepow::gpu {

class Inputs {
 public:
  // Takes the buffers for `batch` nonces from `arena`. `tables` are on the device.
  Inputs(std::string block_hash, const Sizes& sizes, const ZigguratTables* tables, int64_t batch,
         Arena& arena);

  // Once, before the rest. `stream` is the one that clears the arena.
  absl::Status Prepare(cudaStream_t stream);

  // Starts on a batch's inputs, unless they are the first of those last started.
  absl::Status Start(const std::string& public_key, std::span<const int64_t> nonces);

  // Queues on `stream` a copy of a batch's inputs into `residual`, starting them if need be.
  absl::Status Deliver(const std::string& public_key, std::span<const int64_t> nonces,
                       HalfRows residual, cudaStream_t stream);

  // Waits for `stream`, and returns Internal if the inputs delivered so far cannot be trusted.
  absl::Status Check(cudaStream_t stream) const;

 private:
  const std::string block_hash_;
  const Sizes sizes_;
  NormalIndex index_;
  Half* values_;  // [batch, seq_len · dim]
  Stream stream_;
  Event generated_;
  Event delivered_;
  std::string started_key_;
  std::vector<int64_t> started_nonces_;
};

}  // namespace spherepow::gpu
