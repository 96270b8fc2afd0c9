// The thread that drives one of a verifier's devices, and the models that it keeps loaded.
#pragma once

#include <cstdint>
#include <future>
#include <list>
#include <memory>
#include <mutex>
#include <vector>

#include "absl/status/statusor.h"
#include "common/device/guarded_model.h"
#include "verifier/job_queue.h"
#include "verifier/options.h"

namespace spherepow {

// A result with the claimed bits counts at once, since no fault gives those by chance. Any other is
// held until the device has passed its next check, and goes to another device if it does not.
class DeviceWorker {
 public:
  DeviceWorker(int number, VerifierDevice device, VerifierOptions options,
               std::shared_ptr<JobQueue> queue);
  // Waits for the thread, which ends once the queue is closed.
  ~DeviceWorker();

  // Whether the thread has ended within `timeout`.
  bool AwaitEnd(absl::Duration timeout) const;

  // Thread-safe.
  VerifierDeviceStats stats() const;

 private:
  struct Held {
    std::shared_ptr<Job> job;
    size_t index;
    double distance;
  };

  struct Cached {
    ModelSpec spec;
    std::unique_ptr<GuardedModel> model;
    std::vector<Held> held = {};
    // Whether the self-test has passed since the model's first batch. Until then a check shows
    // only that the device agrees with itself.
    bool vouched_for = false;
  };

  void Run();

  // These return an error only for a fault of the device.
  absl::Status Serve();
  absl::Status Recompute(const std::shared_ptr<Job>& job);
  absl::Status ComputeBatch(const std::shared_ptr<Job>& job, Cached& cached);
  absl::Status Confirm(Job& job);
  // After any other error it declines the job, and has no distances.
  absl::StatusOr<GuardedModel::Result> Compute(GuardedModel& model, Job& job,
                                               const JobQueue::Share& share, bool force_check);
  // Settles the model's held results if the device passes its check.
  absl::Status Release(Cached& cached);
  absl::Status EvictOldest();
  // Gives up on the job because of `status`.
  absl::Status Decline(Job& job, const absl::Status& status);

  // These return any error.
  absl::Status TestSelf();
  absl::StatusOr<std::unique_ptr<GuardedModel>> Load(const Engine& engine, const ModelSpec& spec,
                                                     const LoadOptions& options);

  bool FitsBesideCache(const Engine& engine, const ModelSpec& spec, LoadOptions options) const;
  template <typename Change>
  void UpdateStats(const Change& change);

  const int number_;
  const VerifierDevice device_;
  const VerifierOptions options_;
  const std::shared_ptr<JobQueue> queue_;
  std::list<Cached> cache_;  // The latest used first. Only the thread touches it.

  mutable std::mutex mutex_;  // Guards stats_.
  VerifierDeviceStats stats_;
  std::future<void> thread_;
};

}  // namespace spherepow
