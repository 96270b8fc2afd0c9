// The worker that runs one of a verifier's devices while that device is in service.
#pragma once

#include <memory>

#include "common/device/supervisor.h"
#include "verifier/job_queue.h"
#include "verifier/model_cache.h"
#include "verifier/options.h"
#include "verifier/tiers.h"

namespace spherepow {

// A DeviceWorker has one thread for each tier (tiers.h). Each thread takes a job from the queue,
// works on that job for a short turn, and then takes the next job.
class DeviceWorker final : public SupervisedDevice {
 public:
  DeviceWorker(int number, const DeviceEngines& device, const VerifierOptions& options,
               std::shared_ptr<JobQueue> queue);

  VerifierDeviceStats stats() const;  // Any thread may call this.

 private:
  absl::Status Serve() override;
  void OnHealthReport(const DeviceHealth& health) override;

  // These three functions return an error only if the device is faulty.
  absl::Status ServeTiers(TierRange tiers);
  absl::Status TakeTurn(TierRange tiers);
  // Check tests the device's health with the model in `cached`. If the device passes, the results
  // that were waiting for this check become final.
  absl::Status Check(CachedModel& cached);

  absl::Status WorkOn(const std::shared_ptr<Job>& job, TierRange tiers);
  absl::Status ComputeBatch(const std::shared_ptr<Job>& job, CachedModel& cached);
  absl::StatusOr<ModelCache::Loan> LoadFor(const std::shared_ptr<Job>& job, TierRange tiers,
                                           bool& displaced);
  const Engine& ChooseEngine(const JobSpec& spec, const LoadOptions& options) const;
  bool IsTrusted() const { return queue_->IsTrusted(number_); }

  const int number_;
  const std::shared_ptr<Engine> second_engine_;
  const VerifierOptions options_;
  const std::shared_ptr<JobQueue> queue_;
  ModelCache cache_;

  mutable Mutex mutex_;
  VerifierDeviceStats stats_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace spherepow
