// These functions check one engine's results and measure its speed on one round. The commands
// `spherepow bench` and `spherepow tune` use them.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "common/engine/engine.h"

namespace spherepow {

inline constexpr double kLongestRun = 86400;  // The most that --seconds may be.

// A run lasts for `count` nonces if `count` is set. Otherwise it computes whole batches until
// `seconds` have passed.
struct RunLength {
  double seconds = 10;
  std::optional<int64_t> count;
};

struct Measurement {
  EngineInfo engine;
  ModelInfo model;
  // The next three durations are measured from the moment when the model began to load.
  double load_seconds = 0;
  double first_batch_seconds = 0;
  std::optional<double> first_proof_seconds;
  // `nonces` and `seconds` measure the sustained part of the run. On a GPU, that part starts after
  // the first batch. On a CPU, it starts as soon as the model has loaded.
  int64_t nonces = 0;
  double seconds = 0;
  double joules = 0;            // The energy as the GPU's driver reports it, or 0.
  int64_t peak_host_bytes = 0;  // The process's peak memory use since loading began.
  KernelTimes kernel_times;     // The time that each kernel takes for one nonce.

  double rate() const { return static_cast<double>(nonces) / seconds; }
};

// CheckAnswer runs the engine's self-test. If the engine is exact, CheckAnswer also cuts the model
// `spec` down to two layers, and has the engine compute a batch with that model. The batch's last
// result must equal another engine's, bit for bit. The error is DataLoss if either check fails.
absl::Status CheckAnswer(const Engine& engine, const ModelSpec& spec, const LoadOptions& options);

absl::StatusOr<Measurement> Measure(const Engine& engine, const Round& round,
                                    const LoadOptions& options, const RunLength& length,
                                    const std::function<void(const std::string&)>& show_progress);

}  // namespace spherepow
