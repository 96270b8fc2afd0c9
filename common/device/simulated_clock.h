// A clock that tests drive, so that what they see does not depend on the machine's speed.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <mutex>
#include <set>

#include "common/device/clock.h"

namespace spherepow {

// At first it runs free: a sleep moves the time on and returns at once. After Hold, sleepers wait
// for Advance or RunFor. Release it before joining threads that may be asleep.
class SimulatedClock final : public Clock {
 public:
  absl::Time Now() const override;
  void SleepFor(absl::Duration duration) override;

  void Hold();
  void Release();

  void Advance(absl::Duration duration);

  // Moves on by `duration`, from each wake-up to the next, and only while at least `sleepers`
  // threads are asleep. So their work between sleeps takes no time. False if it waited a real
  // minute for them in vain.
  [[nodiscard]] bool RunFor(absl::Duration duration, size_t sleepers);

 private:
  void MoveTo(absl::Time time);  // Needs mutex_.

  mutable std::mutex mutex_;  // Guards all below.
  std::condition_variable changed_;
  absl::Time now_ = absl::FromUnixSeconds(1'800'000'000);
  bool held_ = false;
  std::multiset<absl::Time> wake_ups_;  // All after now_.
};

}  // namespace spherepow
