// A helper that releases a lock during a call that is slow, or that runs somebody else's code.
#pragma once

#include "absl/cleanup/cleanup.h"
#include "common/base/mutex.h"

namespace spherepow {

// WhileUnlocked unlocks `mutex`, runs `function`, and locks the mutex again, even if `function`
// throws.
template <typename Function>
auto WhileUnlocked(Mutex& mutex, const Function& function)
    ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex) ABSL_NO_THREAD_SAFETY_ANALYSIS {
  mutex.unlock();
  const absl::Cleanup relock = [&]() ABSL_NO_THREAD_SAFETY_ANALYSIS { mutex.lock(); };
  return function();
}

}  // namespace spherepow
