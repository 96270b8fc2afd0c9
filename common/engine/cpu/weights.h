// The constant data of a model: its weights, the rotation and the target (spec §4).
#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "common/backend/cpu/buffer.h"
#include "common/backend/cpu/workers.h"
#include "common/engine/cpu/kernels.h"
#include "common/engine/engine.h"

namespace spherepow::cpu {

// PanelPlace returns where the element at (`row`, `channel`) lies in an array of panels. A panel
// stores `lanes` rows side by side, and each row has `width` columns, called channels (kernels.h).
inline int64_t PanelPlace(int64_t row, int64_t channel, int64_t width, int64_t lanes) {
  return (row / lanes * width + channel) * lanes + row % lanes;
}

// A Matrix holds row-major codes. At least kDepthUnit more bytes can be read after its end.
struct Matrix {
  const int8_t* codes;
  int64_t rows;
  int64_t columns;
};

struct LayerWeights {
  const Half* attention_gain;
  const Half* ffn_gain;
  Matrix wq, wk, wv, wo, w1, w3, w2;
};

// Weights holds the pool as codes. It keeps float16 values only for the gains and the output head.
class Weights {
 public:
  // `spec` must be valid. Generate may throw std::bad_alloc.
  static absl::StatusOr<Weights> Generate(const ModelSpec& spec, const Kernels& kernels,
                                          Workers& workers, const CancelCheck& cancelled);
  static int64_t Bytes(const Shape& shape);

  const LayerWeights& layer(int64_t l) const { return layers_[l]; }
  const Half* final_gain() const { return gains_.data(); }
  // The output head's rows are stored in panels (see PanelPlace).
  const Half* output() const { return output_.data(); }
  // The rotation table has the layout that HeadBlock (kernels.h) describes.
  const float* rotation() const { return rotation_.data(); }
  const std::vector<double>& target() const { return target_; }

  // Checksum hashes all of the model's data anew on each call. If a single 64-bit word of the data
  // has changed, the result is certain to differ.
  std::vector<uint64_t> Checksum(Workers& workers) const;

 private:
  Weights() = default;

  Buffer<int8_t> codes_;  // The pool's codes, and then each matrix that is larger than the pool.
  Buffer<Half> gains_;    // The final norm's gain, and then two gains for each layer.
  Buffer<Half> output_;
  Buffer<float> rotation_;
  std::vector<double> target_;
  std::vector<LayerWeights> layers_;
};

}  // namespace spherepow::cpu
