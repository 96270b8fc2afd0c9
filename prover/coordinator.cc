// Prover's own thread, which commits the devices' work and carries out the orders.
#include "absl/log/absl_log.h"
#include "absl/strings/str_cat.h"
#include "prover/prover.h"

namespace spherepow {
namespace {

// How often it looks for a hung device and tries a failed commit again.
constexpr absl::Duration kTick = absl::Milliseconds(500);

}  // namespace

void Prover::Coordinate() {
  while (true) {
    const uint64_t seen = work_->count();
    std::unique_lock lock(mutex_);
    const Order order = order_;
    const std::shared_ptr<Search> search = search_;
    const bool draining = draining_;
    const bool superseded = order.serial != begun_serial_;
    const bool stop_is_unrecorded = !stop_problem_.empty();
    lock.unlock();

    if (stop_is_unrecorded) {
      const std::lock_guard ordering(order_mutex_);
      RecordStop();
    }
    for (const auto& worker : workers_) worker->CheckForHang();
    if (search && (superseded || draining)) search->Stop();
    // Asked first, so that the commit takes in all that the devices delivered.
    const bool deserted = !search || search->all_devices_left();
    const bool committed = !search || Commit(*search);
    if (deserted && (superseded || draining)) {
      // Nothing of it was counted or sent, so a resumed round finds it again.
      ABSL_LOG_IF(WARNING, !committed) << "the round's last work could not be committed";
      if (draining) break;
      BeginOrder(order);
    } else if (search && deserted && committed && !search->stopping()) {
      NoteFailure(*search);
    }
    news_.Notify();
    work_->Wait(seen, kTick);
  }
  for (const auto& worker : workers_) worker->Assign(nullptr);
  const std::lock_guard lock(mutex_);
  drained_ = true;
  news_.Notify();
}

// Returns whether the journal now has all that was delivered before the call.
bool Prover::Commit(Search& search) {
  const std::optional<Harvest> harvest = search.Uncommitted();
  if (!harvest) return true;
  const absl::Status status = journal_->Commit(search.record().id, harvest->progress);
  search.SetPaused(!status.ok());
  if (status.ok()) {
    search.Committed(*harvest);
    for (size_t i = 0; i < workers_.size(); ++i) workers_[i]->NoteCommitted(harvest->by_device[i]);
  }
  std::unique_lock lock(mutex_);
  const bool was_paused = !journal_problem_.empty();
  journal_problem_ = status.message();
  journal_errors_ += status.ok() ? 0 : 1;
  lock.unlock();
  ABSL_LOG_IF(ERROR, !status.ok() && !was_paused) << "the round is paused: " << status.message();
  ABSL_LOG_IF(INFO, status.ok() && was_paused) << "the journal can be written again";
  return status.ok();
}

void Prover::BeginOrder(const Order& order) {
  std::shared_ptr<Search> search;
  // The record can be gone only if so many newer rounds have come that this order is void.
  if (auto record = journal_->Find(order.round_id); record.ok() && order.intent != Intent::kStop) {
    record->split = order.split;
    record->intent = order.intent;
    search = std::make_shared<Search>(*std::move(record), workers_.size(), *options_.clock, *work_);
  }
  const std::lock_guard lock(mutex_);
  const bool same_round = search_ && search_->record().id == order.round_id;
  first_batch_time_ = same_round ? search_->first_batch_time() : std::nullopt;
  search_ = search;
  begun_serial_ = order.serial;
  failure_.clear();
  journal_problem_.clear();
  for (const auto& worker : workers_) worker->Assign(search);
}

void Prover::NoteFailure(const Search& search) {
  std::string failure = "no device can work on the round";
  for (const WorkerReport& worker : workers()) {
    absl::StrAppend(&failure, "; ", worker.status.device, ": ", worker.status.problem);
  }
  std::unique_lock lock(mutex_);
  const bool news = failure_.empty();
  failure_ = failure;
  lock.unlock();
  ABSL_LOG_IF(ERROR, news) << "round " << search.record().id << " failed: " << failure;
}

}  // namespace spherepow
