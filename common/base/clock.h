// The clock that the services read. It is an interface so that tests can replace it.
#pragma once

#include <cstdint>

#include "absl/time/time.h"
#include "common/base/wakeup.h"

namespace spherepow {

// A Clock is thread-safe.
class Clock {
 public:
  virtual ~Clock() = default;

  // The time never goes backwards.
  virtual absl::Time Now() const = 0;
  virtual void SleepFor(absl::Duration duration) = 0;
  // WaitUntil blocks until `deadline`, or until `wakeup` is notified. `seen` is a value of
  // wakeup.count() that the caller read earlier. The wait ends as soon as the count differs from
  // `seen`.
  virtual void WaitUntil(absl::Time deadline, const Wakeup& wakeup, uint64_t seen) const = 0;
};

// The real clock starts from the system's date and time, and then runs steadily. It does not jump
// when somebody sets the system's time.
Clock& RealClock();

}  // namespace spherepow
