// Inputs generates the model's input for each nonce on the GPU. It can do so ahead of time.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "common/backend/cuda/runtime.h"
#include "common/engine/cuda/kernels/normals.h"
#include "common/engine/cuda/kernels/seeds.h"
#include "common/engine/cuda/layout.h"

namespace spherepow::gpu {

// All calls on one Inputs object must use the same CUDA stream.
class Inputs {
 public:
  // The constructor takes the buffers for `batch` nonces from `arena`. `tables` must be in device
  // memory.
  Inputs(std::string block_hash, const Sizes& sizes, const ZigguratTables* tables, int64_t batch,
         Arena& arena);

  // Start queues the generation of a batch's inputs. It does nothing if the previous Start has
  // already queued those inputs, that is, if that call had the same public key and its list of
  // nonces began with `nonces`.
  absl::Status Start(const std::string& public_key, std::span<const int64_t> nonces,
                     cudaStream_t stream);

  // Deliver queues a copy of a batch's inputs into `residual`. It first calls Start if necessary.
  absl::Status Deliver(const std::string& public_key, std::span<const int64_t> nonces,
                       HalfRows residual, cudaStream_t stream);

  // These are the seeds of the batch that was delivered last. They are valid until the next Start.
  const BatchSeeds& seeds() const { return seeds_; }

  // Check waits for the stream, and returns Internal if the GPU has failed to generate any of the
  // inputs delivered so far.
  absl::Status Check(cudaStream_t stream) const;

 private:
  const std::string block_hash_;
  const Sizes sizes_;
  BatchSeeds seeds_;
  NormalIndex index_;
  Half* values_;  // [batch, seq_len · dim]
  std::string started_key_;
  std::vector<int64_t> started_nonces_;
};

}  // namespace spherepow::gpu
