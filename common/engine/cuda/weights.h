// The constant data of a model, which is generated and held on the GPU (spec §4). The block hash
// and the shape decide all of this data.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "common/arithmetic/scalar.h"
#include "common/backend/cuda/runtime.h"
#include "common/engine/cuda/kernels/normals.h"
#include "common/engine/cuda/layout.h"
#include "common/engine/engine.h"
#include "common/protocol/tensors.h"

namespace spherepow::gpu {

// Gains have padded_dim values. Matrices are row-major, have no padding, and may start at any byte.
struct LayerWeights {
  const Half* attention_gain;
  const Half* ffn_gain;
  const int8_t *wq, *wk, *wv, *wo, *w1, *w3, *w2;
};

class Weights {
 public:
  // The constructor lays the weights out in `arena`, and keeps that arena. `spec` must be valid.
  Weights(const ModelSpec& spec, Arena arena);

  // Generate fills in the weights, and waits until that is done.
  absl::Status Generate(cudaStream_t stream);

  // Check returns DataLoss if the weights have changed since Generate.
  absl::Status Check(cudaStream_t stream) const;

  int64_t bytes() const { return arena_.bytes(); }
  // GenerationBytes returns how much extra memory Generate needs while it runs.
  int64_t GenerationBytes() const;

  const std::vector<LayerWeights>& layers() const { return layers_; }
  const Half* final_gain() const { return gains_.Row(2 * spec_.shape.n_layers); }
  const float* output() const { return output_; }
  const Pair* rotation() const { return rotation_; }
  const double* target() const { return target_; }
  const ZigguratTables* tables() const { return tables_; }

 private:
  struct Scratch {
    NormalIndex index;
    Half* dense_output;
  };

  Scratch TakeScratch(Arena& arena) const;
  absl::Status GenerateCodes(const NormalIndex& index, cudaStream_t stream);
  absl::Status GenerateGains(const NormalIndex& index, cudaStream_t stream);
  absl::Status UploadConstants(cudaStream_t stream);
  absl::StatusOr<uint64_t> Checksum(cudaStream_t stream) const;

  ModelSpec spec_;
  Sizes sizes_;
  Arena arena_;
  ModelTensors tensors_;
  // This buffer begins with the pool's codes. A matrix that is larger than the pool repeats those
  // codes. Each such matrix is written out in full, later in this buffer.
  int8_t* codes_ = nullptr;
  HalfRows gains_{};
  float* output_ = nullptr;  // The output head, arranged for ComputeLogits.
  Pair* rotation_ = nullptr;
  double* target_ = nullptr;
  ZigguratTables* tables_ = nullptr;
  uint64_t* sum_ = nullptr;  // Checksum writes its result here, and does not sum this word.
  std::vector<LayerWeights> layers_;
  uint64_t checksum_ = 0;
};

}  // namespace spherepow::gpu
