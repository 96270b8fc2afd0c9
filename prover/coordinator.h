// The Coordinator starts and stops a prover's rounds. A round is one search for proofs, and each
// device has a Worker that takes part in the search. The coordinator also commits the workers'
// results, which means writing them to the journal, the prover's file on disk.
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

// Start and Stop only record the request. The coordinator's own thread then waits for the running
// search to end, commits its results, and gives the workers the next search. A Coordinator is
// thread-safe.
class Coordinator {
 public:
  // `journal` must outlive the coordinator.
  Coordinator(const std::vector<std::shared_ptr<Engine>>& engines, const ProverOptions& options,
              std::string arithmetic, Journal& journal);
  ~Coordinator() { Drain(); }

  // StartThreads must be called before any other method. StartThreads also resumes the round that
  // was running when the journal was closed. The error is ResourceExhausted if a thread cannot be
  // started.
  absl::Status StartThreads();

  // Start makes the request's round the current one, and returns that round's id. Start uses only
  // these fields of `request`: round, load_only, keep_later_round, recheck and duration.
  absl::StatusOr<std::string> Start(const StartRequest& request, const NonceSplit& split);
  // Stop stops the round if it is the current one, and returns the round's id. An empty `round_id`
  // means the current round. If a call of Start is in progress, Stop first waits for that call.
  absl::StatusOr<std::string> Stop(std::string round_id);
  // Drain ends the search and commits its results, for a shutdown. The journal still marks the
  // round as running, so that the round resumes after a restart.
  void Drain();

  // Describe fills in `status` for the round whose id is `status.id`. It sets the phase, the
  // problem, the faults, the rate and the times. Describe never sets Phase::kFinished. The caller
  // must work out from the journal whether the round is finished.
  void Describe(RoundStatus& status) const;
  std::string current_round_id() const;  // The id is empty before the first round.
  absl::Status Readiness() const;
  const Supervisor& supervisor() const { return *supervisor_; }
  std::vector<std::shared_ptr<SupervisedDevice>> devices() const {
    return {workers_.begin(), workers_.end()};
  }
  std::vector<WorkerReport> reports() const;
  int64_t journal_errors() const { return journal_errors_; }
  bool drained() const { return drained_; }
  // `news` is notified after every commit and every change of state.
  const Wakeup& news() const { return news_; }

 private:
  // State is the state of the current round. Start sets kStarting. Stop, or the end of the round's
  // time limit, sets kStopping. The coordinator's thread makes all other changes.
  enum class State {
    kStarting,  // The earlier search has not ended yet. kRunning follows.
    kRunning,
    kPaused,    // The journal cannot be written at present.
    kFailed,    // No device can work on the round at present.
    kStopping,  // The search is ending, and the models are being freed. kStopped follows.
    kStopped,
  };

  static Phase PhaseOf(State state, Intent intent, bool loaded);
  void Want(RoundRecord record) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void StopIfOverdue() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void RecordStop() ABSL_EXCLUSIVE_LOCKS_REQUIRED(request_mutex_);

  // These methods run on the coordinator's thread. Step returns the time at which it must next run.
  void Run();
  absl::Time Step();
  absl::Status Commit(Search& search);
  void ReplaceSearch() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Enter(State state, std::string problem) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const Clock& clock_;
  const std::string arithmetic_;
  Journal& journal_;
  // `changed_` wakes the coordinator's thread.
  const std::shared_ptr<Wakeup> changed_ = std::make_shared<Wakeup>();
  Wakeup news_;
  std::vector<std::shared_ptr<Worker>> workers_;
  std::optional<Supervisor> supervisor_;
  std::atomic<int64_t> journal_errors_ = 0;
  std::atomic<bool> drained_ = false;

  // `request_mutex_` makes starts and stops reach the journal in the order in which they take
  // effect.
  Mutex request_mutex_;
  // `mutex_` is never held during disk access. If you need a worker's mutex too, lock `mutex_`
  // first.
  mutable Mutex mutex_;
  // `current_` is the current round. Its counts and its ranges of finished nonces are not kept up
  // to date. When the time limit passes, `current_.intent` becomes kStop, but the intent in the
  // journal does not change.
  RoundRecord current_ ABSL_GUARDED_BY(mutex_);
  State state_ ABSL_GUARDED_BY(mutex_) = State::kStopped;
  // `problem_` says why the round is paused or has failed.
  std::string problem_ ABSL_GUARDED_BY(mutex_);
  // `stop_problem_` says why the round's stop could not be written to the journal.
  std::string stop_problem_ ABSL_GUARDED_BY(mutex_);
  std::optional<absl::Time> start_time_ ABSL_GUARDED_BY(mutex_);
  // `searched_id_` is the id of the round that the workers were given last.
  std::string searched_id_ ABSL_GUARDED_BY(mutex_);
  std::shared_ptr<Search> search_ ABSL_GUARDED_BY(mutex_);  // The workers have this search now.
  bool draining_ ABSL_GUARDED_BY(mutex_) = false;

  std::once_flag joined_;
  std::thread thread_;
};

}  // namespace spherepow
