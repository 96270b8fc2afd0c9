#include "prover/search.h"

#include <algorithm>
#include <utility>

namespace spherepow {
namespace {

// Bounds the memory if the disk stalls without an error. A commit normally has a few hundred.
constexpr size_t kMostUncommittedProofs = 1 << 20;

// Nonces are given ahead while each other device has this many batches left to take.
constexpr int64_t kBatchesLeftToTakeAhead = 16;

}  // namespace

Search::Search(RoundRecord record, int devices, const Clock& clock, Wakeup& changed)
    : record_(std::move(record)),
      clock_(clock),
      changed_(changed),
      queue_(record_.split, record_.finished),
      seats_(devices),
      committed_(queue_.finished()) {}

bool Search::IsOpen() const {
  return record_.intent == Intent::kSearch && !stopping_ && !paused_ &&
         uncommitted_proofs_.size() < kMostUncommittedProofs;
}

std::vector<int64_t> Search::Take(int device, int64_t count, bool ahead) {
  const std::lock_guard lock(mutex_);
  Seat& seat = seats_[device];
  const int64_t reserve = ahead ? kBatchesLeftToTakeAhead * count * (std::ssize(seats_) - 1) : 0;
  if (count <= 0 || !seat.present || !IsOpen() || queue_.waiting() <= reserve) return {};
  std::vector<int64_t> nonces = queue_.Take(count);
  seat.held.insert(seat.held.end(), nonces.begin(), nonces.end());
  // All that were left may have been finished under another split, and that is progress too.
  if (nonces.empty()) changed_.Notify();
  return nonces;
}

void Search::Deliver(int device, std::span<const Proof> results) {
  const std::lock_guard lock(mutex_);
  Seat& seat = seats_[device];
  if (!seat.present || results.empty()) return;
  for (const Proof& result : results) {
    seat.held.pop_front();
    queue_.Finish(result.nonce);
    ++seat.uncommitted.nonces;
    if (result.distance < record_.round.r_target) {
      uncommitted_proofs_.push_back(result);
      ++seat.uncommitted.proofs;
    }
  }
  changed_.Notify();
}

void Search::GiveBack(int device) {
  const std::lock_guard lock(mutex_);
  for (const int64_t nonce : std::exchange(seats_[device].held, {})) queue_.GiveBack(nonce);
  offered_.notify_all();
}

void Search::Leave(int device) {
  {
    const std::lock_guard lock(mutex_);
    seats_[device].present = false;
  }
  GiveBack(device);
  changed_.Notify();
}

void Search::NoteBatchFinished() {
  const std::lock_guard lock(mutex_);
  if (first_batch_time_) return;
  first_batch_time_ = clock_.Now();
  changed_.Notify();
}

bool Search::WaitForNonces() {
  std::unique_lock lock(mutex_);
  offered_.wait(lock, [this] { return stopping_ || (IsOpen() && queue_.waiting() > 0); });
  return !stopping_;
}

bool Search::Sleep(absl::Duration duration) {
  std::unique_lock lock(mutex_);
  return !offered_.wait_for(lock, absl::ToChronoNanoseconds(duration),
                            [this] { return stopping(); });
}

bool Search::StoppingFor(absl::Duration duration) const {
  if (!stopping_) return false;
  const std::lock_guard lock(mutex_);
  return clock_.Now() - stop_time_ >= duration;
}

void Search::Stop() {
  const std::lock_guard lock(mutex_);
  if (!stopping_.exchange(true)) stop_time_ = clock_.Now();
  offered_.notify_all();
}

void Search::SetPaused(bool paused) {
  const std::lock_guard lock(mutex_);
  paused_ = paused;
  offered_.notify_all();
}

std::optional<Harvest> Search::Uncommitted() const {
  const std::lock_guard lock(mutex_);
  if (queue_.finished() == committed_) return std::nullopt;
  Harvest harvest = {{record_.split.node, queue_.finished(), 0, uncommitted_proofs_}, {}};
  for (const Seat& seat : seats_) {
    harvest.progress.new_nonces += seat.uncommitted.nonces;
    harvest.by_device.push_back(seat.uncommitted);
  }
  return harvest;
}

void Search::Committed(const Harvest& harvest) {
  const std::lock_guard lock(mutex_);
  committed_ = harvest.progress.finished;
  uncommitted_proofs_.erase(uncommitted_proofs_.begin(),
                            uncommitted_proofs_.begin() + std::ssize(harvest.progress.new_proofs));
  for (size_t device = 0; device < seats_.size(); ++device) {
    seats_[device].uncommitted.nonces -= harvest.by_device[device].nonces;
    seats_[device].uncommitted.proofs -= harvest.by_device[device].proofs;
  }
  offered_.notify_all();
}

bool Search::all_devices_left() const {
  const std::lock_guard lock(mutex_);
  return std::ranges::none_of(seats_, &Seat::present);
}

std::optional<absl::Time> Search::first_batch_time() const {
  const std::lock_guard lock(mutex_);
  return first_batch_time_;
}

}  // namespace spherepow
