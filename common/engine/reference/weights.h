// A model's weights, generated one value after another (spec §4.1).
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "common/engine/engine.h"
#include "common/protocol/sha256.h"
#include "common/protocol/tensors.h"

namespace spherepow::reference {

class Weights {
 public:
  // `spec` must be valid.
  static absl::StatusOr<Weights> Generate(const ModelSpec& spec, const CancelCheck& cancelled);

  const ModelTensors& tensors() const { return tensors_; }

  // Values returns the tensor's float16 values, row-major.
  std::vector<Half> Values(const Tensor& tensor) const;
  // Gain returns the values of a norm's gain. They are all 1 if the ModelSpec asks for unit gains.
  std::vector<Half> Gain(const Tensor& tensor) const;
  // Codes returns the tensor's int8 codes, row-major.
  std::vector<int8_t> Codes(const Tensor& tensor) const;

  Digest Checksum() const;

 private:
  Weights() = default;

  ModelTensors tensors_;
  std::vector<Half> pool_;
  std::vector<int8_t> pool_codes_;
  bool unit_gains_ = false;
};

}  // namespace spherepow::reference
