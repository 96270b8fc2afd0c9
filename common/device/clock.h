// The time as the services see it, so that tests can replace it.
#pragma once

#include "absl/time/time.h"

namespace spherepow {

// Thread-safe.
class Clock {
 public:
  virtual ~Clock() = default;

  // Never goes back.
  virtual absl::Time Now() const = 0;
  virtual void SleepFor(absl::Duration duration) = 0;
};

// Starts at the time of day, and is not moved when that is set.
Clock& RealClock();

}  // namespace spherepow
