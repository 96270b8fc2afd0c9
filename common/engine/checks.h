// What all engines share: the checks of their arguments, and the loop over batches.
#pragma once

#include <cstdint>
#include <span>
#include <utility>

#include "absl/status/status.h"
#include "common/engine/engine.h"

namespace spherepow {

inline constexpr int64_t kMaxBatchSize = 32768;

absl::Status ValidateLoad(const ModelSpec& spec, const LoadOptions& options);
absl::Status ValidateRequest(const Request& request);

// A knob is a setting that changes only an engine's speed. ValidateKnobs returns InvalidArgument
// unless `offered` lists every knob in `options`, and also the value chosen for that knob.
absl::Status ValidateKnobs(const std::vector<Knob>& offered, const LoadOptions& options);

// MemoryBudget returns the bytes that a model may use on a device that has `device_bytes`.
int64_t MemoryBudget(const LoadOptions& options, int64_t device_bytes);

// CheckMemory returns ResourceExhausted if `needed_bytes` exceed MemoryBudget. The message gives
// both sizes.
absl::Status CheckMemory(int64_t needed_bytes, const LoadOptions& options, int64_t device_bytes,
                         const DeviceId& device);

// BatchedModel is the base class of a model that computes one batch after another. Evaluate checks
// the request, sets the float environment, and turns std::bad_alloc into a status.
class BatchedModel : public Model {
 public:
  explicit BatchedModel(ModelInfo info = {}) : info_(std::move(info)) {}

  ModelInfo info() const final { return info_; }
  absl::StatusOr<std::vector<Evaluation>> Evaluate(const Request& request) final;

 protected:
  // EvaluateBatch computes one batch. `results` has one element for each nonce. `next` holds the
  // nonces of the following batch, and is empty if they are not known.
  virtual absl::Status EvaluateBatch(const Request& request, std::span<const int64_t> nonces,
                                     std::span<const int64_t> next,
                                     std::span<Evaluation> results) = 0;

  ModelInfo info_;
};

}  // namespace spherepow
