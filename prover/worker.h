// A Worker runs one of a prover's devices. It loads the round's model, takes nonces (numbered
// inputs) from a Search, and delivers their results.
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
  WorkCount lifetime;              // This counts the work saved since the prover started.
  std::optional<ModelSpec> model;  // This is the loaded model. It is empty for a broken device.
  // These describe only the latest search: `failed_attempts`, `first_batch_time`, and the counts
  // and the rate in `status`.
  int failed_attempts = 0;  // This counts consecutive failures, usually for lack of memory.
  absl::Time first_batch_time = absl::InfiniteFuture();
  // `fault_round_id` is the last round in which the device failed, and `fault` describes the
  // device's first failure in that round.
  std::optional<std::string> fault_round_id;
  std::string fault;
};

// A Worker works on the search that Assign gave it last. It is thread-safe.
class Worker final : public SupervisedDevice {
 public:
  // `changed` is notified when anything in the worker's report changes, other than the counts and
  // the rate.
  Worker(int number, std::shared_ptr<Engine> engine, const ProverOptions& options,
         std::shared_ptr<Wakeup> changed);

  // Assign gives the worker a new search. The earlier search must have ended. The worker keeps its
  // loaded model if the new search needs the same one. If `search` is null, the worker frees the
  // model.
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

  // Only the thread that runs Serve uses these two members.
  std::unique_ptr<GuardedModel> model_;
  bool self_test_is_due_ = false;

  mutable Mutex mutex_;  // If you need a Search's mutex too, lock this one first.
  std::shared_ptr<Search> search_ ABSL_GUARDED_BY(mutex_);
  WorkerReport report_ ABSL_GUARDED_BY(mutex_);
  int64_t nonces_computed_ ABSL_GUARDED_BY(mutex_) = 0;
  absl::Duration time_searching_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace spherepow
