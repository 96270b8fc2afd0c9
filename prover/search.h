// A Search is one uninterrupted run of a round. It lasts until the round is stopped, or until the
// prover gets another request to start. The devices take nonces (numbered inputs) from the Search,
// and deliver their results to the Search. The coordinator then commits the results, which means
// writing them to the journal on disk.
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

// A Search is thread-safe, and only Commit waits for the disk. Devices are numbered from 0. A
// device's calls have an effect only between its Join and its Leave.
//
// If a memory allocation fails, the search stops by itself, because it may have lost track of a
// nonce. The journal still lists such a nonce as unfinished, so the next search tries that nonce.
class Search {
 public:
  // `changed` is notified when there is something to commit or a device has left.
  Search(RoundRecord record, int devices, const Clock& clock, Wakeup& changed);

  // `record` returns the round's record as it was when the search began.
  const RoundRecord& record() const { return record_; }

  // The devices call the following methods.

  // Join adds the device to the search. It returns false if the search is stopping.
  bool Join(int device);
  // Leave removes the device from the search. Its unfinished nonces go to the other devices.
  void Leave(int device);
  // WaitForNonces waits until there are nonces to take. It returns false if the search is stopping
  // or the device has left.
  bool WaitForNonces(int device);
  // Take gives the device up to `count` nonces. It gives none while the search is paused or
  // stopping. Set `ahead` when taking nonces early, for a later batch. With `ahead`, Take gives
  // nothing when few nonces are left. Otherwise a slow device could reserve the last nonces while a
  // fast device stands idle.
  std::vector<int64_t> Take(int device, int64_t count, bool ahead = false);
  // Deliver hands in results that have passed the device's checks. A device must deliver its
  // results in the order in which it took the nonces.
  void Deliver(int device, std::span<const Proof> results);

  bool stopping() const { return stopping_; }
  // StoppingFor is true if Stop was called at least `duration` ago.
  bool StoppingFor(absl::Duration duration) const;
  // StopsWithin is true if the round's time limit is at most `duration` away.
  bool StopsWithin(absl::Duration duration) const;

  // The coordinator calls the following methods.

  void Stop();
  // ExpectStopAt tells the search that the coordinator will call Stop no later than `time`.
  void ExpectStopAt(absl::Time time);
  // `ended` is true once the search is stopping and every device has left. No more results can then
  // arrive.
  bool ended() const;
  // Commit writes the delivered results to the journal, and returns how many came from each device.
  // After an error, the search is paused until a commit succeeds. Only one thread may commit.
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
  std::atomic<bool> stopping_ = false;  // `stopping_` is written only while mutex_ is held.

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
