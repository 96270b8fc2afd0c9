// An engine that is slow, fails or lies on request, and otherwise costs nearly nothing.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "common/base/clock.h"
#include "common/engine/engine.h"

namespace spherepow::testing {

// What a sound FakeEngine gives: a hash of its arguments, spread evenly from 1.3 to 1.5.
double FakeDistance(const ModelSpec& spec, const std::string& public_key, int64_t nonce);

// The round's first `count` proofs by FakeDistance.
std::vector<Proof> FakeProofs(const Round& round, int64_t count);

enum class Fault {
  kNone,
  kDies,           // Every call fails with Internal.
  kWrongBits,      // Every distance is one unit in the last place too low, always the same way.
  kOneWrongBit,    // So is one distance, after which the fault is gone.
  kRareWrongBit,   // So is every thousandth distance that the engine computes.
  kFalseProofs,    // Every distance is halved.
  kNan,            // Every distance is NaN.
  kRottenWeights,  // Models loaded so far give wrong bits and fail CheckWeights; later ones do not.
  kOutOfMemory,    // Load fails with ResourceExhausted.
};

// Thread-safe.
class FakeEngine final : public Engine {
 public:
  struct Settings {
    std::string name = "fake";
    std::string device = "fake:0";
    bool exact = true;
    Speed speed = Speed::kProcessor;
    int64_t batch_size = 4;  // Unless LoadOptions gives one.
    absl::Duration nonce_time = absl::ZeroDuration();
    absl::Duration load_time = absl::ZeroDuration();
    Clock* clock = &RealClock();             // On which those times pass.
    int64_t most_models = 1000;              // Beyond them, Load fails with ResourceExhausted.
    std::shared_ptr<Engine> real = {};       // If set, it gives the distances.
    std::optional<Shape> never_paused = {};  // Pause does not hold this shape's batches.
    std::function<absl::Status()> prepare = absl::OkStatus;
    int doublings = 0;  // As ModelInfo has them.
  };

  struct Counts {
    int64_t loads = 0;
    int64_t models = 0;  // Alive now.
    int64_t most_models = 0;
    int64_t batches = 0;  // Begun.
    int64_t largest_batch = 0;
    int64_t nonces = 0;
    int64_t weight_checks = 0;
    int64_t waiting = 0;  // Calls held by Pause now.
  };

  explicit FakeEngine(Settings settings) : settings_(std::move(settings)) {}
  static std::shared_ptr<FakeEngine> Make(Settings settings);

  // The fault begins once `after_nonces` more have been computed.
  void SetFault(Fault fault, int64_t after_nonces = 0);

  // Holds every batch, once `after_batches` more have begun, until Resume or its cancellation.
  void Pause(int64_t after_batches = 0);
  void Resume();

  Counts counts() const;

  EngineInfo info() const override;
  absl::Status Prepare(const LoadOptions&) const override { return settings_.prepare(); }
  absl::Status CheckLoad(const ModelSpec& spec, const LoadOptions& options) const override;
  absl::StatusOr<std::unique_ptr<Model>> Load(const ModelSpec& spec,
                                              const LoadOptions& options) const override;

 private:
  class FakeModel;

  Fault ActiveFault() const;  // Needs mutex_.

  const Settings settings_;
  mutable std::mutex mutex_;  // Guards all below.
  mutable std::condition_variable resumed_;
  mutable Counts counts_;
  mutable Fault fault_ = Fault::kNone;
  int64_t fault_from_nonce_ = 0;
  int64_t rotten_loads_ = 0;
  int64_t last_free_batch_ = INT64_MAX;
};

}  // namespace spherepow::testing
