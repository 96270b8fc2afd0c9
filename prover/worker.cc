#include "prover/worker.h"

#include <new>
#include <utility>

#include "absl/log/absl_log.h"
#include "common/base/machine.h"
#include "common/base/status_macros.h"

namespace spherepow {
namespace {

// A client gives a round a duration that is a little longer than its window, and stops the round
// when the window closes. So the stop may come this long before the duration is over.
constexpr absl::Duration kLastStretch = absl::Seconds(4);

}  // namespace

Worker::Worker(int number, std::shared_ptr<Engine> engine, const ProverOptions& options,
               std::shared_ptr<Wakeup> changed)
    : SupervisedDevice(std::move(engine), options.devices),
      number_(number),
      options_(options),
      changed_(std::move(changed)) {
  const EngineInfo info = this->engine().info();
  report_.status.device = info.device.ToString();
  report_.status.engine = info.name;
  report_.status.hardware = info.hardware;
}

void Worker::Assign(std::shared_ptr<Search> search) {
  const MutexLock lock(mutex_);
  search_ = std::move(search);
  wakeup().Notify();
  if (!search_) return;
  nonces_computed_ = report_.status.nonces_checked = report_.status.proofs = 0;
  time_searching_ = absl::ZeroDuration();
  report_.status.nonces_per_second = report_.failed_attempts = 0;
  report_.first_batch_time = absl::InfiniteFuture();
}

void Worker::NoteCommitted(const WorkCount& count) {
  const MutexLock lock(mutex_);
  report_.status.nonces_checked += count.nonces;
  report_.status.proofs += count.proofs;
  report_.lifetime.nonces += count.nonces;
  report_.lifetime.proofs += count.proofs;
}

WorkerReport Worker::report() const {
  const MutexLock lock(mutex_);
  WorkerReport report = report_;
  if (report.health.broken()) {
    report.status.state = DeviceState::kOutOfService;
    report.status.nonces_per_second = 0;
    report.model.reset();
  }
  return report;
}

void Worker::OnHealthReport(const DeviceHealth& health) {
  const EngineInfo info = engine().info();  // An engine may choose its kernels in a self-test.
  const MutexLock lock(mutex_);
  report_.status.hardware = info.Describe();
  changed_->Notify();
  if (!health.in_service() && search_) search_->Leave(number_);
  report_.health = health;
  report_.status.problem = health.problem;
  if (health.broken() && search_ && report_.fault_round_id != search_->record().id) {
    report_.fault = health.problem;
    report_.fault_round_id = search_->record().id;
  }
  if (health.state == DeviceHealth::State::kLacksMemory) ++report_.failed_attempts;
}

absl::Status Worker::Serve() {
  for (uint64_t seen = wakeup().count(); health().in_service(); seen = wakeup().count()) {
    const std::shared_ptr<Search> search = assigned();
    absl::Status status = search && search->Join(number_) ? Work(*search) : absl::OkStatus();
    const bool failed = !status.ok() && !absl::IsCancelled(status);
    if (failed || !search) Unload();
    if (IsDeviceFault(status)) return status;
    if (search) search->Leave(number_);
    if (failed) NoteFailedAttempt(status);
    const absl::Duration wait = failed ? options_.devices.memory_retry : absl::InfiniteDuration();
    clock().WaitUntil(clock().Now() + wait, wakeup(), seen);
  }
  Unload();
  return absl::OkStatus();
}

absl::Status Worker::Work(Search& search) try {
  const RoundRecord& record = search.record();
  if (report().model != ModelSpec::ForRound(record.round)) Unload();
  absl::Status status = record.intent == Intent::kLoad ? Load(search) : absl::OkStatus();
  while (status.ok() && health().in_service() && search.WaitForNonces(number_)) {
    status = Load(search);
    if (status.ok()) status = ComputeWhileOffered(search);
  }
  Enter(model_ ? DeviceState::kLoaded : DeviceState::kIdle);
  return status;
} catch (const std::bad_alloc&) {
  Unload();
  search.Leave(number_);
  return OutOfHostMemory();
}

absl::Status Worker::Load(const Search& search) {
  if (model_) return absl::OkStatus();
  Enter(DeviceState::kLoading);
  const ModelSpec spec = ModelSpec::ForRound(search.record().round);
  LoadOptions load = options_.load;
  load.long_search = true;
  load.cancelled = [&] { return search.StoppingFor(options_.batch_grace); };
  SP_ASSIGN_OR_RETURN(model_, LoadModel(engine(), spec, load, options_.check_interval));
  // A full batch can take a CPU many seconds, and a window would end before its proofs count.
  if (load.batch_size == 0 && engine().info().device.is_host()) model_->KeepBatchesShort();
  self_test_is_due_ = true;
  const MutexLock lock(mutex_);
  report_.model = spec;
  report_.status.state = DeviceState::kLoaded;
  report_.status.problem = report_.health.problem;
  report_.status.load_seconds = absl::ToDoubleSeconds(model_->load_time());
  report_.status.batch_size = model_->batch_size();
  report_.status.memory_bytes = model_->info().memory_bytes;
  if (search.record().intent == Intent::kLoad) report_.failed_attempts = 0;
  changed_->Notify();
  return absl::OkStatus();
}

// Computes until the search has no more nonces for it, and then delivers all that it has.
absl::Status Worker::ComputeWhileOffered(Search& search) {
  Enter(DeviceState::kSearching);
  const RoundRecord& record = search.record();
  Backlog backlog(options_.recheck || record.recheck ? record.round.r_target : 0);
  absl::Time counted_until = clock().Now();
  const auto deliver = [&](int64_t new_nonces) {
    const absl::Time start = std::exchange(counted_until, clock().Now());
    AddToRate(new_nonces, counted_until - start);
    search.Deliver(number_, backlog.TakeReady());
  };
  for (int64_t batches = 0;; ++batches) {
    model_->SizeBatchAfter(batches);
    model_->ExpectStop(search.StopsWithin(kLastStretch));
    const int64_t room = model_->room();
    backlog.Add(search.Take(number_, room - backlog.waiting()));
    backlog.Add(search.Take(number_, room + model_->next_room() - backlog.waiting(), true));
    if (search.stopping()) backlog.DropUncomputed();
    if (backlog.waiting() == 0) break;
    const absl::StatusOr<int64_t> new_nonces = ComputeBatch(search, backlog);
    if (absl::IsCancelled(new_nonces.status()) && search.stopping()) {
      if (search.StoppingFor(options_.stop_timeout)) return new_nonces.status();
      counted_until = clock().Now();
      continue;
    }
    SP_RETURN_IF_ERROR(new_nonces.status());
    if (const MutexLock lock(mutex_); report_.first_batch_time == absl::InfiniteFuture()) {
      report_.first_batch_time = clock().Now();
      changed_->Notify();
    }
    // A model's checks compare it with its own first results, so they cannot see a device that went
    // bad before the round. The self-test runs just after those results, so as not to delay them.
    if (self_test_is_due_) {
      const absl::Time start = clock().Now();
      SP_RETURN_IF_ERROR(RunSelfTest());
      self_test_is_due_ = false;
      counted_until += clock().Now() - start;  // Like loading, it is no part of the sustained rate.
    }
    deliver(*new_nonces);
  }
  SP_RETURN_IF_ERROR(model_->Check([&] { return search.StoppingFor(options_.stop_timeout); }));
  backlog.NoteCheckPassed();
  deliver(0);
  Enter(DeviceState::kLoaded);
  return absl::OkStatus();
}

absl::StatusOr<int64_t> Worker::ComputeBatch(Search& search, Backlog& backlog) {
  const std::vector<int64_t> nonces = backlog.Peek(0, model_->room());
  const std::vector<int64_t> upcoming = backlog.Peek(std::ssize(nonces), model_->next_room());
  // A batch that begins after a stop holds only rechecks, which the last work depends on.
  const absl::Duration patience = search.stopping() ? options_.stop_timeout : options_.batch_grace;
  SP_ASSIGN_OR_RETURN(
      const GuardedModel::Result result,
      model_->Compute({.public_key = search.record().round.public_key,
                       .nonces = nonces,
                       .upcoming = upcoming,
                       .cancelled = [&] { return search.StoppingFor(patience); },
                       // A short batch is the last for now, and has room for the check.
                       .force_check = std::ssize(nonces) < model_->room()}));
  SP_ASSIGN_OR_RETURN(const int64_t new_nonces, backlog.Record(result.distances));
  if (result.checked) backlog.NoteCheckPassed();
  return new_nonces;
}

void Worker::Unload() {
  model_.reset();
  const MutexLock lock(mutex_);
  report_.model.reset();
  report_.status.state = DeviceState::kIdle;
  report_.status.batch_size = report_.status.memory_bytes = 0;
  changed_->Notify();
}

std::shared_ptr<Search> Worker::assigned() const {
  const MutexLock lock(mutex_);
  return search_;
}

void Worker::Enter(DeviceState state) {
  const MutexLock lock(mutex_);
  report_.status.state = state;
  changed_->Notify();
}

void Worker::NoteFailedAttempt(const absl::Status& status) {
  const MutexLock lock(mutex_);
  ABSL_LOG_IF(WARNING, ++report_.failed_attempts == 1)
      << "device " << report_.status.device << ": " << status.message();
  report_.status.problem = status.message();
  changed_->Notify();
}

void Worker::AddToRate(int64_t nonces, absl::Duration time) {
  const MutexLock lock(mutex_);
  report_.failed_attempts = 0;
  report_.status.batch_size = model_->batch_size();
  nonces_computed_ += nonces;
  time_searching_ += time;
  if (time_searching_ > absl::ZeroDuration()) {
    report_.status.nonces_per_second =
        static_cast<double>(nonces_computed_) / absl::ToDoubleSeconds(time_searching_);
  }
}

}  // namespace spherepow
