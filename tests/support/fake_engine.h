// A real engine runs a model to compute a number, the distance, for each numbered input (nonce). A
// FakeEngine computes a cheap hash instead. A test can make the FakeEngine run slowly, fail, or
// give wrong results.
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

// FakeDistance returns the distance that a FakeEngine without faults gives. It is a hash of the
// arguments, spread evenly from 1.3 to 1.5.
double FakeDistance(const ModelSpec& spec, const std::string& public_key, int64_t nonce);

// FakeProofs returns the first `count` nonces whose FakeDistance is below the round's r_target.
std::vector<Proof> FakeProofs(const Round& round, int64_t count);

enum class Fault {
  kNone,
  kDies,           // Every call fails with Internal.
  kWrongBits,      // Every distance is too low by one ulp (unit in the last place).
  kOneWrongBit,    // One distance is too low by one ulp, and then the fault ends.
  kRareWrongBit,   // Every thousandth distance is too low by one ulp.
  kFalseProofs,    // Every distance is halved.
  kNan,            // Every distance is NaN.
  kRottenWeights,  // The models that are already loaded give wrong distances and fail CheckWeights.
  kOutOfMemory,    // Load fails with ResourceExhausted.
};

// A FakeEngine is thread-safe.
class FakeEngine final : public Engine {
 public:
  struct Settings {
    std::string name = "fake";
    std::string device = "fake:0";
    bool exact = true;
    Speed speed = Speed::kProcessor;
    int64_t batch_size = 4;  // LoadOptions can override this size.
    absl::Duration nonce_time = absl::ZeroDuration();
    absl::Duration load_time = absl::ZeroDuration();
    Clock* clock = &RealClock();  // nonce_time and load_time are measured on this clock.
    // Load fails with ResourceExhausted if this many models are already loaded.
    int64_t most_models = 1000;
    // If `real` is set, the FakeEngine gets its distances from `real` instead of from the hash.
    std::shared_ptr<Engine> real = {};
    // FakeEngine::Pause does not block the batches of a model with this shape.
    std::optional<Shape> never_paused = {};
    std::function<absl::Status()> prepare = absl::OkStatus;
    int doublings = 0;  // The models report this as ModelInfo::doublings.
  };

  struct Counts {
    int64_t loads = 0;
    int64_t models = 0;  // This many models are loaded now.
    int64_t most_models = 0;
    int64_t batches = 0;  // This many batches have begun.
    int64_t largest_batch = 0;
    int64_t nonces = 0;
    int64_t weight_checks = 0;
    int64_t waiting = 0;  // This many calls are now blocked by FakeEngine::Pause.
  };

  explicit FakeEngine(Settings settings) : settings_(std::move(settings)) {}
  static std::shared_ptr<FakeEngine> Make(Settings settings);

  // SetFault makes `fault` begin after `after_nonces` more nonces have been computed.
  void SetFault(Fault fault, int64_t after_nonces = 0);

  // Pause lets `after_batches` more batches run, and blocks all later ones. A blocked batch waits
  // until Resume is called or the batch is cancelled.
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

  Fault ActiveFault() const;  // The caller must hold mutex_.

  const Settings settings_;
  mutable std::mutex mutex_;  // This mutex guards all the members below.
  mutable std::condition_variable resumed_;
  mutable Counts counts_;
  mutable Fault fault_ = Fault::kNone;
  int64_t fault_from_nonce_ = 0;
  int64_t rotten_loads_ = 0;
  int64_t last_free_batch_ = INT64_MAX;
};

}  // namespace spherepow::testing
