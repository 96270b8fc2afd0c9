// The last steps of a batch on the GPU: the logits, the hash of the residual stream, and the
// distances (spec §6).
#pragma once

#include <cstdint>
#include <vector>

#include "common/engine/cuda/kernels/seeds.h"
#include "common/engine/cuda/probe.h"
#include "common/engine/cuda/weights.h"
#include "common/engine/engine.h"
#include "common/protocol/sha256.h"

namespace spherepow::gpu {

class Distances {
 public:
  // The constructor takes the buffers for `batch` nonces from `arena`. `spec` and `weights` must
  // outlive this object.
  Distances(const ModelSpec& spec, const Weights& weights, int64_t batch, Arena& arena);

  // Call Prepare once, before Compute.
  absl::Status Prepare();

  // Compute waits for the stream, and fills `results` with what the request asks for. The work that
  // is already queued on the stream must leave the last layer's output in `residual`.
  absl::Status Compute(const Request& request, const BatchSeeds& seeds, HalfRows residual,
                       Probe& probe, cudaStream_t stream, std::span<Evaluation> results);

 private:
  const ModelSpec& spec_;
  const Weights& weights_;
  const Sizes sizes_;
  float* x_;
  float* divisors_;
  float* logits_;
  Pcg64* streams_;
  double* distances_;
  uint32_t* places_ = nullptr;
  Digest* position_digests_ = nullptr;
  Digest* residual_digests_ = nullptr;
  // This event marks the end of the last layer. A copy from the GPU keeps a CPU core busy until all
  // earlier kernels have finished. So the host's thread first sleeps until this event, and only
  // then starts to copy the results. The core is then busy only during the last few kernels.
  Event layers_done_;
};

}  // namespace spherepow::gpu
