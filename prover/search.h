// One run of a round, from a start to the next start or stop: where the devices get their nonces
// and leave their results.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "common/base/clock.h"
#include "common/base/mutex.h"
#include "prover/journal.h"
#include "prover/nonces.h"

namespace spherepow {

struct WorkCount {
  int64_t nonces = 0;
  int64_t proofs = 0;
};

// Thread-safe, and only Commit waits for the disk. Devices are numbered from 0. A device's calls
// have an effect only between its Join and its Leave. If a lack of memory makes a search lose track
// of a nonce, it stops by itself, and the next one finds that nonce unfinished in the journal.
class Search {
 public:
  // `changed` is notified when there is something to commit or a device has left.
  Search(RoundRecord record, int devices, const Clock& clock, Wakeup& changed);

  // As it was at the start.
  const RoundRecord& record() const { return record_; }

  // For the devices.

  // False if the search is stopping.
  bool Join(int device);
  // The nonces that the device holds go to the others.
  void Leave(int device);
  // False once the search is stopping or the device has left.
  bool WaitForNonces(int device);
  // Up to `count` nonces, which the device then holds; none while paused or stopping. Nonces that
  // are wanted only `ahead` of their batch are refused near the end, where a slow device would keep
  // them from a fast one.
  std::vector<int64_t> Take(int device, int64_t count, bool ahead = false);
  // `results` have passed their checks, and are for the nonces that it has held longest, in order.
  void Deliver(int device, std::span<const Proof> results);

  bool stopping() const { return stopping_; }
  // Whether `duration` has passed since Stop.
  bool StoppingFor(absl::Duration duration) const;
  // StopsWithin is true if the round's time limit is at most `duration` away.
  bool StopsWithin(absl::Duration duration) const;

  // For the coordinator.

  void Stop();
  // ExpectStopAt tells the search when the coordinator will stop it at the latest.
  void ExpectStopAt(absl::Time time);
  // Whether it is stopping and every device has left, so that nothing more can be delivered.
  bool ended() const;
  // Writes all that has been delivered to the journal, and returns each device's part of it. After
  // an error the search is paused until a commit succeeds. Only one thread may commit.
  absl::StatusOr<std::vector<WorkCount>> Commit(Journal& journal);

 private:
  struct DeviceWork {
    bool joined = false;
    std::deque<int64_t> held;
    WorkCount uncommitted;
  };

  void StopLocked() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  bool OffersNonces() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const RoundRecord record_;
  const Clock& clock_;
  Wakeup& changed_;
  std::atomic<bool> stopping_ = false;  // Set under mutex_.

  mutable Mutex mutex_;
  CondVar offered_;
  NonceQueue queue_ ABSL_GUARDED_BY(mutex_);
  std::vector<DeviceWork> devices_ ABSL_GUARDED_BY(mutex_);
  IntervalSet committed_ ABSL_GUARDED_BY(mutex_);
  FoundProofs uncommitted_ ABSL_GUARDED_BY(mutex_);
  bool paused_ ABSL_GUARDED_BY(mutex_) = false;
  absl::Time stop_time_ ABSL_GUARDED_BY(mutex_);
  absl::Time expected_stop_ ABSL_GUARDED_BY(mutex_) = absl::InfiniteFuture();
};

}  // namespace spherepow
