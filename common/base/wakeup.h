// Lets threads sleep until something has changed, without a shared lock over what changed.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>

#include "absl/base/thread_annotations.h"
#include "absl/time/time.h"

namespace spherepow {

// A waiter reads count(), looks at the state and then calls Wait, so that it misses no Notify.
class Wakeup {
 public:
  uint64_t count() const {
    const std::lock_guard lock(mutex_);
    return count_;
  }

  void Notify() {
    const std::lock_guard lock(mutex_);
    ++count_;
    notified_.notify_all();
  }

  // `timeout` is in real time.
  void Wait(uint64_t seen, absl::Duration timeout) const {
    std::unique_lock lock(mutex_);
    notified_.wait_for(lock, absl::ToChronoNanoseconds(timeout), [&] { return count_ != seen; });
  }

 private:
  mutable std::mutex mutex_;
  mutable std::condition_variable notified_;
  uint64_t count_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace spherepow
