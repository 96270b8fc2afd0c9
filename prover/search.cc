#include "prover/search.h"

#include <algorithm>
#include <bit>
#include <new>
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
      devices_(devices),
      committed_(queue_.finished()) {}

bool Search::Join(int device) {
  const MutexLock lock(mutex_);
  devices_[device].joined = !stopping_;
  return !stopping_;
}

void Search::Leave(int device) {
  const MutexLock lock(mutex_);
  devices_[device].joined = false;
  try {
    for (const int64_t nonce : devices_[device].held) queue_.GiveBack(nonce);
  } catch (const std::bad_alloc&) {
    StopLocked();
  }
  devices_[device].held.clear();
  offered_.NotifyAll();
  changed_.Notify();
}

bool Search::OffersNonces() const {
  return record_.intent == Intent::kSearch && !stopping_ && !paused_ &&
         uncommitted_.proofs.size() < kMostUncommittedProofs && queue_.waiting() > 0;
}

bool Search::WaitForNonces(int device) {
  const MutexLock lock(mutex_);
  while (!stopping_ && devices_[device].joined && !OffersNonces()) offered_.Wait(mutex_);
  return !stopping_ && devices_[device].joined;
}

std::vector<int64_t> Search::Take(int device, int64_t count, bool ahead) {
  const MutexLock lock(mutex_);
  DeviceWork& work = devices_[device];
  const int64_t reserve = ahead ? kBatchesLeftToTakeAhead * count * (std::ssize(devices_) - 1) : 0;
  if (count <= 0 || !work.joined || !OffersNonces() || queue_.waiting() <= reserve) return {};
  std::vector<int64_t> nonces;
  try {
    nonces = queue_.Take(count);
    work.held.insert(work.held.end(), nonces.begin(), nonces.end());
  } catch (const std::bad_alloc&) {
    StopLocked();
    nonces.clear();
  }
  // All that were left may have been finished under another split, and that is progress too.
  if (nonces.empty()) changed_.Notify();
  return nonces;
}

void Search::Deliver(int device, std::span<const Proof> results) {
  const MutexLock lock(mutex_);
  DeviceWork& work = devices_[device];
  if (!work.joined || results.empty()) return;
  // With this room, a failed allocation cannot part a finished nonce from its proof.
  const size_t room = std::bit_ceil(uncommitted_.proofs.size() + results.size());
  uncommitted_.proofs.reserve(room);
  uncommitted_.devices.reserve(room);
  for (const Proof& result : results) {
    queue_.Finish(result.nonce);
    work.held.pop_front();
    ++work.uncommitted.nonces;
    if (result.distance < record_.round.r_target) {
      uncommitted_.proofs.push_back(result);
      uncommitted_.devices.push_back(device);
      ++work.uncommitted.proofs;
    }
  }
  changed_.Notify();
}

bool Search::StoppingFor(absl::Duration duration) const {
  if (!stopping_) return false;
  const MutexLock lock(mutex_);
  return clock_.Now() - stop_time_ >= duration;
}

bool Search::StopsWithin(absl::Duration duration) const {
  const MutexLock lock(mutex_);
  return expected_stop_ - clock_.Now() <= duration;
}

void Search::ExpectStopAt(absl::Time time) {
  const MutexLock lock(mutex_);
  expected_stop_ = time;
}

void Search::Stop() {
  const MutexLock lock(mutex_);
  StopLocked();
}

void Search::StopLocked() {
  if (!stopping_.exchange(true)) stop_time_ = clock_.Now();
  offered_.NotifyAll();
}

bool Search::ended() const {
  const MutexLock lock(mutex_);
  return stopping_ && std::ranges::none_of(devices_, &DeviceWork::joined);
}

absl::StatusOr<std::vector<WorkCount>> Search::Commit(Journal& journal) {
  Progress progress;
  std::vector<WorkCount> by_device;
  {
    const MutexLock lock(mutex_);
    if (queue_.finished() == committed_) return by_device;
    progress = {record_.split.node, queue_.finished(), 0, uncommitted_};
    for (const DeviceWork& work : devices_) {
      progress.new_nonces += by_device.emplace_back(work.uncommitted).nonces;
    }
  }
  absl::Status status = journal.Commit(record_.id, progress);
  const MutexLock lock(mutex_);
  paused_ = !status.ok();
  if (paused_) return status;
  committed_ = std::move(progress.finished);
  const int64_t count = std::ssize(progress.found.proofs);
  uncommitted_.proofs.erase(uncommitted_.proofs.begin(), uncommitted_.proofs.begin() + count);
  uncommitted_.devices.erase(uncommitted_.devices.begin(), uncommitted_.devices.begin() + count);
  for (size_t device = 0; device < devices_.size(); ++device) {
    devices_[device].uncommitted.nonces -= by_device[device].nonces;
    devices_[device].uncommitted.proofs -= by_device[device].proofs;
  }
  offered_.NotifyAll();
  return by_device;
}

}  // namespace spherepow
