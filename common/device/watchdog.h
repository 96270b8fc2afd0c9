// The watchdog distinguishes a device that has hung from one that is only slow.
#pragma once

#include "absl/time/time.h"
#include "common/base/mutex.h"

namespace spherepow {

// A Watchdog reads no clock, and measures time only by the calls of Tick. So a pause of the whole
// process, however long, counts as one tick. A Watchdog is thread-safe, and allocates nothing.
class Watchdog {
 public:
  // Keep a Call alive for as long as a call to the device lasts. `work_time` is the longest that
  // the call's work could take. The time that the call lasts beyond `work_time` is called its
  // silence. The call is overdue once its silence exceeds the watchdog's timeout.
  class Call {
   public:
    explicit Call(Watchdog& watchdog, absl::Duration work_time = absl::ZeroDuration());
    ~Call();
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;

   private:
    friend class Watchdog;

    Watchdog& watchdog_;
    // The watchdog's mutex guards the two members below.

    // How long the call has lasted beyond its work_time. It is negative until work_time is used up.
    absl::Duration silence_;
    Call* next_ = nullptr;
  };

  // If a call is answered after it was overdue, the timeout was too short for this device. The
  // watchdog then sets its timeout to twice that call's silence.
  explicit Watchdog(absl::Duration timeout = absl::InfiniteDuration()) : timeout_(timeout) {}

  // Tick tells every call in progress that the time `tick` has passed. It returns how long the
  // device has been hung, or 0 if the device is not hung. A device is hung only when all its calls
  // are overdue, because one call may be waiting for another that is merely long.
  absl::Duration Tick(absl::Duration tick);

 private:
  Mutex mutex_;
  absl::Duration timeout_ ABSL_GUARDED_BY(mutex_);
  Call* calls_ ABSL_GUARDED_BY(mutex_) = nullptr;  // The calls form a linked list.
};

}  // namespace spherepow
