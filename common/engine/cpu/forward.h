// The forward pass over one batch of nonces, and the memory that it works in.
#pragma once

#include <cstdint>
#include <span>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "common/backend/cpu/buffer.h"
#include "common/backend/cpu/workers.h"
#include "common/engine/cpu/products.h"
#include "common/engine/cpu/weights.h"
#include "common/engine/engine.h"

namespace spherepow::cpu {

class Forward {
 public:
  // The arguments must outlive this object. The constructor may throw std::bad_alloc.
  Forward(const ModelSpec& spec, const Weights& weights, const Kernels& kernels, Workers& workers,
          int64_t batch_size);
  static int64_t Bytes(const Shape& shape, const Kernels& kernels, int threads, int64_t batch_size);

  // Run evaluates `nonces`, of which there may be at most batch_size. `results` must have one
  // element for each nonce.
  absl::Status Run(const Request& request, std::span<const int64_t> nonces,
                   std::span<Evaluation> results);

 private:
  absl::Status MakeInputs();
  absl::Status RunLayer(int64_t l);
  absl::Status Norm(const Half* gain);
  absl::Status Attend();
  absl::Status QuantiseAttention();
  void KeepLastPositions();
  absl::Status ComputeLogits();
  absl::Status ComputeDistances(std::span<Evaluation> results);

  // Timed runs a step, and adds its time to the request's kernel times.
  absl::Status Timed(const char* name, absl::FunctionRef<absl::Status()> step) const;
  void ShowValues(int64_t layer, Stage stage, const Half* panels, int64_t width) const;
  void ShowCodes(int64_t layer, Stage stage, const Quad* panels, int64_t width) const;
  void ReadRows(const Half* panels, int64_t width, int64_t first_row, std::span<Half> rows) const;

  int64_t count() const { return std::ssize(nonces_); }
  int64_t panels() const { return CeilDiv(count() * positions_, lanes_); }

  const ModelSpec& spec_;
  const Shape& shape_;
  const Weights& weights_;
  const Kernels& kernels_;
  Workers& workers_;
  const int64_t lanes_;
  const int64_t rows_;  // How many rows the buffers have room for.
  Products products_;

  // These buffers hold panels, which are groups of `lanes_` rows stored side by side (kernels.h).
  // If the batch does not fill its last panel, the spare rows hold arbitrary finite numbers, which
  // affect no result.
  Buffer<Half> residual_;
  Buffer<Half> qkv_;
  Buffer<Half> attention_;
  Buffer<Quad> codes_;
  Buffer<Quad> hidden_;
  // These buffers hold one scale for each row.
  Buffer<float> product_scales_;
  Buffer<float> hidden_code_scales_;
  Buffer<float> hidden_output_scales_;
  // These buffers are row-major, with a part for each nonce.
  Buffer<Half> streams_;
  Buffer<float> gained_;
  Buffer<float> logits_;
  Buffer<std::byte> head_scratch_;  // Each worker has its own part.

  // These members describe the batch that is being run.
  const Request* request_ = nullptr;
  std::span<const int64_t> nonces_;
  int64_t positions_ = 0;  // Each nonce has this many rows: seq_len, or 1 after KeepLastPositions.
};

}  // namespace spherepow::cpu
