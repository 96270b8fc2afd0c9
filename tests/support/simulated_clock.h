// A SimulatedClock is a clock that the test controls, so that results do not depend on the
// machine's speed.
#pragma once

#include <cstddef>
#include <functional>
#include <set>

#include "common/base/clock.h"
#include "common/base/mutex.h"

namespace spherepow {

// By default, SleepFor advances the time and returns at once. After a call of Hold, SleepFor
// instead blocks until the test advances the time, for example with Advance or RunFor. Release
// undoes Hold. Call Release before joining a thread that may be asleep.
class SimulatedClock final : public Clock {
 public:
  absl::Time Now() const override;
  void SleepFor(absl::Duration duration) override;
  // WaitUntil never advances the time. For RunFor, a thread that waits in WaitUntil is not asleep.
  void WaitUntil(absl::Time deadline, const Wakeup& wakeup, uint64_t seen) const override;

  void Hold();
  void Release();

  void Advance(absl::Duration duration);
  // AdvanceUntil advances the time by `step` again and again until `condition` is true, so that
  // other threads see the time pass. It gives up and returns false after a minute of real time.
  [[nodiscard]] bool AdvanceUntil(absl::Duration step, const std::function<bool()>& condition);

  // RunFor advances the time by `duration`, in steps. Each step ends when a sleeping thread is due
  // to wake. Before each step, RunFor waits until at least `sleepers` threads are asleep, so the
  // threads' work between sleeps takes no simulated time. RunFor returns false if that wait lasts a
  // minute of real time.
  [[nodiscard]] bool RunFor(absl::Duration duration, size_t sleepers);

 private:
  void MoveTo(absl::Time time) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  mutable Mutex mutex_;
  CondVar changed_;
  absl::Time now_ ABSL_GUARDED_BY(mutex_) = absl::FromUnixSeconds(1'800'000'000);
  bool held_ ABSL_GUARDED_BY(mutex_) = false;
  // `wake_ups_` has the time at which each sleeping thread wakes. All of them are after now_.
  std::multiset<absl::Time> wake_ups_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace spherepow
