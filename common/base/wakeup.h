// A Wakeup lets threads sleep until some state has changed, without sharing a lock on that state.
#pragma once

#include <cstdint>

#include "absl/time/time.h"
#include "common/base/mutex.h"

namespace spherepow {

// A waiter should first read count(), then look at the state, and then pass that count to Wait. In
// this order, the waiter cannot miss a Notify.
class Wakeup {
 public:
  uint64_t count() const {
    const MutexLock lock(mutex_);
    return count_;
  }

  void Notify() {
    const MutexLock lock(mutex_);
    ++count_;
    notified_.NotifyAll();
  }

  // Wait sleeps until the count is no longer `seen`, or for `timeout` in real time. For a deadline
  // that tests can control, use Clock::WaitUntil.
  void Wait(uint64_t seen, absl::Duration timeout) const {
    const MutexLock lock(mutex_);
    if (count_ == seen) notified_.WaitFor(mutex_, timeout);
  }

 private:
  mutable Mutex mutex_;
  mutable CondVar notified_;
  uint64_t count_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace spherepow
