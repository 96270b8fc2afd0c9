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

// ValidateKnobs returns InvalidArgument if `options` has a knob, or a value for a knob, that
// `offered` does not list.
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
  // EvaluateBatch computes one batch. `results` has a place for each nonce. `next` is the batch
  // that will follow, if it is known.
  virtual absl::Status EvaluateBatch(const Request& request, std::span<const int64_t> nonces,
                                     std::span<const int64_t> next,
                                     std::span<Evaluation> results) = 0;

  ModelInfo info_;
};

}  // namespace spherepow
