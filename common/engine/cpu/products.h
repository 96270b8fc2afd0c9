// A layer's matrix products, cut into tasks for all cores. Each task also turns its own integer
// sums into results, while those sums are still in the core's cache.
#pragma once

#include <cstdint>
#include <span>

#include "absl/status/status.h"
#include "common/backend/cpu/buffer.h"
#include "common/backend/cpu/workers.h"
#include "common/engine/cpu/kernels.h"
#include "common/engine/cpu/weights.h"

namespace spherepow::cpu {

// CodedPanels holds a product's input: rows of codes, stored side by side in groups called panels
// (kernels.h). A row has as many codes as a row of the weights. Each row also has a scale, which
// converts that row's integer sums to real numbers.
struct CodedPanels {
  const Quad* codes;
  const float* scales;
  int64_t panels;
};

// PanelQuads returns how many Quads lie from the start of one panel of codes to the start of the
// next. A Quad is four codes. Panels that are a large power of two apart would all fall in the same
// sets of a cache, so such panels get a gap that is never read.
inline int64_t PanelQuads(int64_t width, int64_t lanes) {
  const int64_t channels = RoundUp(width, kDepthUnit);
  return (channels % 2048 == 0 ? channels + 1024 : channels) / 4 * lanes;
}

class Products {
 public:
  // The products may have at most `rows` rows. `kernels` and `workers` must outlive this object.
  Products(const Kernels& kernels, Workers& workers, int64_t rows);
  static int64_t Bytes(const Kernels& kernels, int threads, int64_t rows);

  // Project computes the queries, keys and values (spec §5.2). Despite its name, the argument
  // `values` receives all three. It gets one column for each row of the matrices in `weights`. The
  // first matrix's columns come first, then the second's, and so on.
  absl::Status Project(const CodedPanels& x, std::span<const Matrix> weights, Half* values,
                       const CancelCheck& cancelled);

  // AddTo adds the product of `x` and `weights` to the residual (spec §5.4, §5.6).
  absl::Status AddTo(const CodedPanels& x, const Matrix& weights, Half* residual,
                     const CancelCheck& cancelled);

  // Hidden computes the hidden activation's codes (spec §5.5).
  absl::Status Hidden(const CodedPanels& x, const Matrix& w1, const Matrix& w3,
                      const float* code_scales, Quad* hidden, const CancelCheck& cancelled);

 private:
  struct Plan;
  struct Tile;

  Plan MakePlan(int64_t panels, int64_t outputs, int64_t width, int64_t most_outputs,
                int64_t output_unit, bool may_split) const;
  int32_t* Slot(int64_t index) const { return sums_.data() + index * slot_size_; }
  void Multiply(const CodedPanels& x, const Plan& plan, const Tile& tile,
                std::span<const int8_t* const> rows, int32_t* sums) const;

  const Kernels& kernels_;
  Workers& workers_;
  int64_t slot_size_;
  Buffer<int32_t> sums_;  // This buffer has a slot for each task's sums.
};

}  // namespace spherepow::cpu
