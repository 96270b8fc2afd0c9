// Carries out a prover's starts and stops, and commits its devices' work.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "common/base/mutex.h"
#include "prover/journal.h"
#include "prover/worker.h"

namespace spherepow {

inline absl::Status ProverShuttingDown() {
  return absl::UnavailableError("the prover is shutting down");
}

// Start and Stop only record what is wanted. The coordinator's thread then waits for the running
// search to end, commits what that found, and gives the workers the next. Thread-safe.
class Coordinator {
 public:
  // The journal must outlive it.
  Coordinator(const std::vector<std::shared_ptr<Engine>>& engines, const ProverOptions& options,
              std::string arithmetic, Journal& journal);
  ~Coordinator() { Drain(); }

  // Call it first. Resumes the round that was running when the journal was closed.
  // ResourceExhausted if the system has no threads.
  absl::Status StartThreads();

  // Makes the round the current one, and returns its id. Of `request`, it reads the round,
  // load_only, keep_later_round, recheck and the duration.
  absl::StatusOr<std::string> Start(const StartRequest& request, const NonceSplit& split);
  // Has no effect on a round other than the current one. An empty id means the round that is
  // current after any start in progress. Returns the id that it took.
  absl::StatusOr<std::string> Stop(std::string round_id);
  // Ends the search, commits its work and returns. The journal still says that the round runs.
  void Drain();

  // Fills in the phase, the problem, the rate and the times of the round `status.id`. It does not
  // know whether the round has finished.
  void Describe(RoundStatus& status) const;
  std::string current_round_id() const;  // Empty before the first round.
  absl::Status Readiness() const;
  const Supervisor& supervisor() const { return *supervisor_; }
  std::vector<std::shared_ptr<SupervisedDevice>> devices() const {
    return {workers_.begin(), workers_.end()};
  }
  std::vector<WorkerReport> reports() const;
  int64_t journal_errors() const { return journal_errors_; }
  bool drained() const { return drained_; }
  // Notified after every commit and every change of the state.
  const Wakeup& news() const { return news_; }

 private:
  // Of the current round. Start enters kStarting, and Stop or the time limit enters kStopping, from
  // any state. The thread makes all other changes.
  enum class State {
    kStarting,  // Until the earlier search has ended; then kRunning.
    kRunning,
    kPaused,    // Until the journal can be written again.
    kFailed,    // Until a device can work on the round again.
    kStopping,  // Until the search has ended and the models are freed; then kStopped.
    kStopped,
  };

  static Phase PhaseOf(State state, Intent intent, bool loaded);
  void Want(RoundRecord record) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void StopIfOverdue() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void RecordStop() ABSL_EXCLUSIVE_LOCKS_REQUIRED(request_mutex_);

  // These run on the coordinator's thread. Step returns when it is due again, if ever.
  void Run();
  absl::Time Step();
  absl::Status Commit(Search& search);
  void ReplaceSearch() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Enter(State state, std::string problem) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const Clock& clock_;
  const std::string arithmetic_;
  Journal& journal_;
  const std::shared_ptr<Wakeup> changed_ = std::make_shared<Wakeup>();  // Wakes the thread.
  Wakeup news_;
  std::vector<std::shared_ptr<Worker>> workers_;
  std::optional<Supervisor> supervisor_;
  std::atomic<int64_t> journal_errors_ = 0;
  std::atomic<bool> drained_ = false;

  Mutex request_mutex_;  // Keeps starts and stops in the same order here and in the journal.
  mutable Mutex mutex_;  // Never held while the disk is used. Taken before a worker's.
  // The counts and ranges of this record are not kept up to date. Past its time limit its intent is
  // kStop, while the journal keeps the intent of its start.
  RoundRecord current_ ABSL_GUARDED_BY(mutex_);
  State state_ ABSL_GUARDED_BY(mutex_) = State::kStopped;
  std::string problem_ ABSL_GUARDED_BY(mutex_);       // Why the round is paused or has failed.
  std::string stop_problem_ ABSL_GUARDED_BY(mutex_);  // Why the journal lacks the round's stop.
  std::optional<absl::Time> start_time_ ABSL_GUARDED_BY(mutex_);
  std::string searched_id_ ABSL_GUARDED_BY(mutex_);  // The round of the workers' latest search.
  std::shared_ptr<Search> search_ ABSL_GUARDED_BY(mutex_);  // What the workers have.
  bool draining_ ABSL_GUARDED_BY(mutex_) = false;

  std::once_flag joined_;
  std::thread thread_;
};

}  // namespace spherepow
