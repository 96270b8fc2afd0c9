// What one of a prover's devices does while it is in service.
#pragma once

#include <memory>
#include <optional>

#include "common/api/prover_api.h"
#include "common/base/mutex.h"
#include "common/device/supervisor.h"
#include "prover/backlog.h"
#include "prover/options.h"
#include "prover/search.h"

namespace spherepow {

struct WorkerReport {
  DeviceStatus status;
  DeviceHealth health;
  WorkCount lifetime;              // Committed since the prover started.
  std::optional<ModelSpec> model;  // What it holds, unless it is broken.
  // These two, like the counts and the rate in the status, are of its latest search.
  int failed_attempts = 0;  // In a row, and mostly for lack of memory.
  absl::Time first_batch_time = absl::InfiniteFuture();
  // The last round in which the device failed, and its first failure in that round.
  std::optional<std::string> fault_round_id;
  std::string fault;
};

// Works on the search that it was given last. Thread-safe.
class Worker final : public SupervisedDevice {
 public:
  // `changed` is notified when the report changes, except for its counts and its rate.
  Worker(int number, std::shared_ptr<Engine> engine, const ProverOptions& options,
         std::shared_ptr<Wakeup> changed);

  // The earlier search must have ended. The worker keeps its model if the new search needs the
  // same, and frees it if given none.
  void Assign(std::shared_ptr<Search> search);
  void NoteCommitted(const WorkCount& count);
  WorkerReport report() const;

 private:
  absl::Status Serve() override;
  void OnHealthReport(const DeviceHealth& health) override;

  absl::Status Work(Search& search);
  absl::Status Load(const Search& search);
  absl::Status ComputeWhileOffered(Search& search);
  absl::StatusOr<int64_t> ComputeBatch(Search& search, Backlog& backlog);
  void Unload();

  std::shared_ptr<Search> assigned() const;
  void Enter(DeviceState state);
  void NoteFailedAttempt(const absl::Status& status);
  void AddToRate(int64_t nonces, absl::Duration time);

  const int number_;
  const ProverOptions options_;
  const std::shared_ptr<Wakeup> changed_;

  // Only Serve uses these two.
  std::unique_ptr<GuardedModel> model_;
  bool self_test_is_due_ = false;

  mutable Mutex mutex_;  // Taken before a search's.
  std::shared_ptr<Search> search_ ABSL_GUARDED_BY(mutex_);
  WorkerReport report_ ABSL_GUARDED_BY(mutex_);
  int64_t nonces_computed_ ABSL_GUARDED_BY(mutex_) = 0;
  absl::Duration time_searching_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace spherepow
