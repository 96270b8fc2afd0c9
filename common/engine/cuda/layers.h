// The model's layers on the GPU: their buffers, and the order of their kernels (spec §5).
#pragma once

#include <array>
#include <cstdint>

#include "common/engine/cuda/kernels/attention.h"
#include "common/engine/cuda/probe.h"
#include "common/engine/cuda/products.h"
#include "common/engine/cuda/weights.h"

namespace spherepow::gpu {

// A layer works through a batch in slices of a few nonces. The residual stream's buffer holds the
// whole batch, but the other activations' buffers hold only one slice. To stage weights is to copy
// them from the pool into an aligned buffer. A layer's weights are staged once, and then serve all
// slices.
//
// Each of a layer's four matrix products has a buffer for its staged weights. The product with the
// weight matrices w1 and w3 takes the longest, and it also stages the weights of the next four
// products. Those weights include the next layer's w1 and w3. So an engine that stages while it
// multiplies needs two buffers for w1 and w3: one to read, and one to fill. The last layer stages
// the first layer's weights for the next batch.
class Layers {
 public:
  // The constructor takes the buffers for `batch` nonces from `arena`. `weights` and `products`
  // must outlive this object.
  Layers(const Weights& weights, Products& products, const Sizes& sizes, const DeviceFacts& device,
         int64_t batch, Arena& arena);

  // The residual is [batch · seq_len, padded_dim]. It holds the input before Run, and the last
  // layer's output after Run.
  HalfRows residual() const { return residual_; }

  // Run queues all layers. If `all_positions` is false, the last layer finishes only each nonce's
  // last position.
  absl::Status Run(int nonces, bool all_positions, Probe& probe, cudaStream_t stream);

  AttentionKernel attention() const { return ChooseAttention(sizes_, shared_bytes_); }

 private:
  // A Pass is one layer on one slice.
  struct Pass {
    int64_t layer;
    bool first_slice;
    bool last_slice;
    Probe& probe;
    cudaStream_t stream;
  };

  void AddJobs(ProductKind kind, int64_t layer, Staging& staging) const;
  absl::Status StageFirstLayer(cudaStream_t stream);
  absl::Status Quantise(const Pass& pass, Stage stage, HalfRows values, int rows, const Half* gain);
  absl::Status Multiply(const Pass& pass, ProductKind kind, HalfRows halves, int rows);
  absl::Status Attend(const Pass& pass, int nonces);
  absl::Status RunPass(const Pass& pass, HalfRows residual, int nonces, bool all_positions);

  const Weights& weights_;
  Products& products_;
  const Sizes sizes_;
  const int shared_bytes_;
  const int64_t slice_nonces_;
  std::array<CodeMatrix, kProductKinds> staged_{};
  CodeMatrix other_hidden_weights_{};
  // This flag is false before the first Run, and after a Run that failed part of the way through.
  bool first_layer_staged_ = false;
  HalfRows residual_{};
  HalfRows qkv_{};
  HalfRows attention_{};
  CodeMatrix codes_{};
  CodeMatrix hidden_{};
  FeedForwardScales* scales_ = nullptr;
  AttentionScratch attention_scratch_{};
};

}  // namespace spherepow::gpu
