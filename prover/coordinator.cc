#include "prover/coordinator.h"

#include <algorithm>
#include <new>
#include <utility>

#include "absl/log/absl_log.h"
#include "absl/strings/str_cat.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"
#include "common/base/thread.h"

namespace spherepow {
namespace {

// After a lack of room on the disk or in memory.
constexpr absl::Duration kRetry = absl::Milliseconds(500);
// A verifier on the same GPU may hold the memory for a while.
constexpr int kAttemptsBeforeFailure = 10;

// A duration of over thirty years is none. The journal could not hold its end.
std::optional<TimeLimit> TimeLimitOf(std::optional<absl::Duration> duration, absl::Time now) {
  if (!duration || *duration > absl::Seconds(1e9)) return std::nullopt;
  return TimeLimit{absl::Trunc(*duration, absl::Nanoseconds(1)), now + *duration};
}

// Why the round has failed, or empty while a device can work on it.
std::string Failure(const std::vector<WorkerReport>& reports) {
  std::string failure = "no device can work on the round";
  for (const WorkerReport& report : reports) {
    if (!report.health.broken() && report.failed_attempts < kAttemptsBeforeFailure) return "";
    absl::StrAppend(&failure, "; ", report.status.device, ": ", report.status.problem);
  }
  return failure;
}

}  // namespace

Coordinator::Coordinator(const std::vector<std::shared_ptr<Engine>>& engines,
                         const ProverOptions& options, std::string arithmetic, Journal& journal)
    : clock_(*options.devices.clock), arithmetic_(std::move(arithmetic)), journal_(journal) {
  for (const auto& engine : engines) {
    workers_.push_back(std::make_shared<Worker>(workers_.size(), engine, options, changed_));
  }
  supervisor_.emplace(devices());
}

absl::Status Coordinator::StartThreads() {
  SP_RETURN_IF_ERROR(supervisor_->Start());
  const MutexLock lock(mutex_);
  current_ = journal_.Latest().value_or(RoundRecord());
  if (std::optional<TimeLimit>& limit = current_.time_limit) {
    // The time of day may have been set back meanwhile.
    limit->end = std::min(limit->end, clock_.Now() + limit->duration);
    if (limit->end <= clock_.Now()) current_.intent = Intent::kStop;
  }
  if (current_.intent != Intent::kStop && current_.arithmetic == arithmetic_) {
    ABSL_LOG(INFO) << "resuming round " << current_.id << " after " << current_.nonces_checked
                   << " nonces and " << current_.proofs << " proofs";
    Want(current_);
  } else if (std::exchange(current_.intent, Intent::kStop) != Intent::kStop) {
    ABSL_LOG(WARNING) << "round " << current_.id << " stays stopped: its arithmetic is "
                      << Quoted(current_.arithmetic) << ", and ours is " << arithmetic_;
  }
  SP_ASSIGN_OR_RETURN(thread_, StartThread([this] { Run(); }));
  return absl::OkStatus();
}

absl::StatusOr<std::string> Coordinator::Start(const StartRequest& request,
                                               const NonceSplit& split) {
  const Round& round = request.round;
  const Intent intent = request.load_only ? Intent::kLoad : Intent::kSearch;
  const MutexLock ordering(request_mutex_);
  std::optional<TimeLimit> limit = TimeLimitOf(request.duration, clock_.Now());
  const RoundRecord last = journal_.Latest().value_or(RoundRecord());
  const bool same_work = last.round == round && last.arithmetic == arithmetic_ &&
                         last.split == split && last.intent == intent &&
                         last.recheck == request.recheck;
  {
    const MutexLock lock(mutex_);
    if (draining_) return ProverShuttingDown();
    if (request.keep_later_round && !current_.id.empty() &&
        current_.round.block_height > round.block_height) {
      return absl::FailedPreconditionError(absl::StrCat(
          "block_height is ", round.block_height,
          ", and keep_later_round keeps the round of height ", current_.round.block_height));
    }
    const std::optional<TimeLimit>& earlier = current_.time_limit;
    const bool repeated = same_work && (limit ? earlier && earlier->duration == limit->duration
                                              : !earlier && current_.intent == intent);
    if (repeated && state_ != State::kFailed) return current_.id;
    if (repeated) limit = earlier;
  }
  SP_ASSIGN_OR_RETURN(const RoundRecord record,
                      journal_.Start(round, arithmetic_, split, intent, limit, request.recheck));
  const MutexLock lock(mutex_);
  if (same_work && current_.intent == intent && state_ != State::kFailed) {
    current_.time_limit = limit;  // Only the end has moved, so the search goes on.
    changed_->Notify();
    return record.id;
  }
  ABSL_LOG(INFO) << (intent == Intent::kLoad ? "loading" : "starting") << " round " << record.id
                 << ": height " << round.block_height << ", hash " << Quoted(round.block_hash)
                 << ", " << DescribeShape(round.shape) << ", node " << split.node.node_id << " of "
                 << split.node.node_count;
  Want(record);
  return record.id;
}

absl::StatusOr<std::string> Coordinator::Stop(std::string round_id) {
  const MutexLock ordering(request_mutex_);
  {
    const MutexLock lock(mutex_);
    if (round_id.empty()) round_id = current_.id;
    if (round_id.empty()) return round_id;
    if (draining_) return ProverShuttingDown();
    if (round_id != current_.id) return round_id;
    // A stop also clears a time limit that has passed, so that the same start counts anew.
    if (current_.intent == Intent::kStop && !current_.time_limit) return round_id;
    current_.time_limit.reset();
    // The devices are wanted back even if the disk is full.
    if (std::exchange(current_.intent, Intent::kStop) != Intent::kStop) Want(current_);
  }
  ABSL_LOG(INFO) << "stopping round " << round_id;
  RecordStop();
  changed_->Notify();
  return round_id;
}

void Coordinator::Want(RoundRecord record) {
  current_ = std::move(record);
  const bool stop = current_.intent == Intent::kStop;
  Enter(stop ? State::kStopping : State::kStarting, "");
  if (!stop) start_time_ = clock_.Now();
  stop_problem_.clear();
  if (search_) search_->Stop();
  changed_->Notify();
}

void Coordinator::StopIfOverdue() {
  if (draining_ || current_.intent == Intent::kStop || !current_.time_limit) return;
  if (clock_.Now() < current_.time_limit->end) return;
  ABSL_LOG(INFO) << "stopping round " << current_.id << ", since its duration is over";
  current_.intent = Intent::kStop;
  Want(current_);
}

void Coordinator::RecordStop() {
  if (const MutexLock lock(mutex_); current_.intent != Intent::kStop) return;
  const absl::Status status = journal_.Stop(current_round_id());
  const std::string problem =
      status.ok() ? "" : absl::StrCat("a restart would resume the round: ", status.message());
  const MutexLock lock(mutex_);
  ABSL_LOG_IF(WARNING, !status.ok() && stop_problem_.empty()) << problem;
  stop_problem_ = problem;
}

void Coordinator::Drain() {
  {
    const MutexLock ordering(request_mutex_);
    const MutexLock lock(mutex_);
    draining_ = true;
    if (search_) search_->Stop();
  }
  changed_->Notify();
  std::call_once(joined_, [this] {
    if (thread_.joinable()) thread_.join();
  });
}

void Coordinator::Run() {
  while (!drained_) {
    const uint64_t seen = changed_->count();
    absl::Time due = clock_.Now() + kRetry;
    try {
      due = Step();
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the step is taken again.
    }
    news_.Notify();
    clock_.WaitUntil(due, *changed_, seen);
  }
}

absl::Time Coordinator::Step() {
  std::shared_ptr<Search> search;
  bool stop_is_unrecorded = false;
  {
    const MutexLock lock(mutex_);
    StopIfOverdue();
    search = search_;
    stop_is_unrecorded = !stop_problem_.empty();
  }
  if (stop_is_unrecorded) {
    const MutexLock ordering(request_mutex_);
    RecordStop();
  }
  // These two come first, so that the commit has all that was delivered before they became true.
  const bool search_ended = !search || search->ended();
  std::string failure = Failure(reports());
  // The next process resumes the round, so its clients must not hear that it has ended.
  if (!failure.empty() && !supervisor_->NeedsRestart().ok()) failure.clear();
  const absl::Status committed = search ? Commit(*search) : absl::OkStatus();
  // Nothing of that work was counted or sent, so a resumed round finds it again.
  ABSL_LOG_IF(WARNING, search_ended && !committed.ok())
      << "the round's last work was not committed";

  const MutexLock lock(mutex_);
  // A search that has stopped by itself, for lack of memory, begins again.
  if (search && search_ended && state_ != State::kStopping) state_ = State::kStarting;
  if (draining_ || state_ == State::kStarting || state_ == State::kStopping) {
    if (search_ended) ReplaceSearch();
  } else if (!committed.ok()) {
    Enter(State::kPaused, std::string(committed.message()));
  } else if (state_ != State::kStopped) {
    Enter(failure.empty() ? State::kRunning : State::kFailed, failure);
  }
  if (drained_) return absl::InfinitePast();
  const bool has_end = !draining_ && current_.intent != Intent::kStop && current_.time_limit;
  const absl::Time end = has_end ? current_.time_limit->end : absl::InfiniteFuture();
  if (search_) search_->ExpectStopAt(end);
  return committed.ok() && stop_problem_.empty() ? end : clock_.Now() + kRetry;
}

absl::Status Coordinator::Commit(Search& search) {
  const absl::StatusOr<std::vector<WorkCount>> by_device = search.Commit(journal_);
  journal_errors_ += by_device.ok() ? 0 : 1;
  SP_RETURN_IF_ERROR(by_device.status());
  for (size_t i = 0; i < by_device->size(); ++i) workers_[i]->NoteCommitted((*by_device)[i]);
  return absl::OkStatus();
}

void Coordinator::ReplaceSearch() {
  std::shared_ptr<Search> next;
  if (state_ == State::kStarting && !draining_) {
    // The earlier search may have added to the ranges. The record is gone only if so many later
    // starts have reached the journal that this one is about to be replaced.
    current_.finished = journal_.Find(current_.id).value_or(current_).finished;
    next = std::make_shared<Search>(current_, workers_.size(), clock_, *changed_);
    // The workers plan their first batches at once, so they must know the end by then.
    if (current_.time_limit) next->ExpectStopAt(current_.time_limit->end);
    Enter(State::kRunning, "");
    searched_id_ = current_.id;
  }
  if (search_ != next) {
    search_ = next;
    for (const auto& worker : workers_) worker->Assign(search_);
    changed_->Notify();
  }
  const auto has_model = [](const WorkerReport& report) { return report.model.has_value(); };
  if (state_ == State::kStopping && std::ranges::none_of(reports(), has_model)) {
    Enter(State::kStopped, "");
  }
  drained_ = draining_;
}

void Coordinator::Enter(State state, std::string problem) {
  problem_ = std::move(problem);
  const State earlier = std::exchange(state_, state);
  if (state == earlier) return;
  ABSL_LOG_IF(ERROR, state == State::kPaused) << "the round is paused: " << problem_;
  ABSL_LOG_IF(ERROR, state == State::kFailed) << "round " << current_.id << " failed: " << problem_;
  ABSL_LOG_IF(INFO, state == State::kRunning && earlier != State::kStarting) << "the round goes on";
}

Phase Coordinator::PhaseOf(State state, Intent intent, bool loaded) {
  if (state == State::kStopped) return Phase::kStopped;
  if (state == State::kStopping) return Phase::kStopping;
  if (state == State::kFailed) return Phase::kFailed;
  if (state == State::kPaused) return Phase::kPaused;
  if (!loaded) return Phase::kLoading;
  return state == State::kRunning && intent == Intent::kLoad ? Phase::kLoaded : Phase::kSearching;
}

void Coordinator::Describe(RoundStatus& status) const {
  const MutexLock lock(mutex_);
  const std::vector<WorkerReport> devices = reports();
  for (uint32_t i = 0; i < devices.size(); ++i) {
    if (devices[i].fault_round_id == status.id) status.faults[i] = devices[i].fault;
  }
  const bool was_searched = status.id == searched_id_;
  status.phase = was_searched && search_ ? Phase::kStopping : Phase::kStopped;
  if (status.id != current_.id) return;

  status.start_time = start_time_;
  if (current_.time_limit) status.end_time = current_.time_limit->end;
  status.problem = problem_ + stop_problem_;
  bool loaded = false;
  for (const WorkerReport& report : devices) {
    loaded |= report.model == ModelSpec::ForRound(current_.round);
    if (!was_searched || state_ == State::kStarting) continue;
    status.nonces_per_second += report.status.nonces_per_second;
    if (report.first_batch_time < status.first_batch_time.value_or(absl::InfiniteFuture())) {
      status.first_batch_time = report.first_batch_time;
    }
  }
  status.phase = PhaseOf(state_, current_.intent, loaded);
  if (draining_ && current_.intent != Intent::kStop) {
    status.phase = Phase::kStopping;
    status.problem = ProverShuttingDown().message();
  }
}

std::string Coordinator::current_round_id() const {
  const MutexLock lock(mutex_);
  return current_.id;
}

absl::Status Coordinator::Readiness() const {
  const MutexLock lock(mutex_);
  return draining_ ? ProverShuttingDown() : supervisor_->Readiness();
}

std::vector<WorkerReport> Coordinator::reports() const {
  std::vector<WorkerReport> reports;
  reports.reserve(workers_.size());
  for (const auto& worker : workers_) reports.push_back(worker->report());
  return reports;
}

}  // namespace spherepow
