#include "common/device/simulated_clock.h"

#include <algorithm>
#include <chrono>

namespace spherepow {

absl::Time SimulatedClock::Now() const {
  const std::lock_guard lock(mutex_);
  return now_;
}

void SimulatedClock::SleepFor(absl::Duration duration) {
  if (duration <= absl::ZeroDuration()) return;
  std::unique_lock lock(mutex_);
  const absl::Time wake_up = now_ + duration;
  if (!held_) return MoveTo(wake_up);
  wake_ups_.insert(wake_up);
  changed_.notify_all();
  changed_.wait(lock, [&] { return now_ >= wake_up; });
}

void SimulatedClock::Hold() {
  const std::lock_guard lock(mutex_);
  held_ = true;
}

void SimulatedClock::Release() {
  const std::lock_guard lock(mutex_);
  held_ = false;
  if (!wake_ups_.empty()) MoveTo(*wake_ups_.rbegin());
}

void SimulatedClock::Advance(absl::Duration duration) {
  const std::lock_guard lock(mutex_);
  MoveTo(now_ + duration);
}

bool SimulatedClock::RunFor(absl::Duration duration, size_t sleepers) {
  std::unique_lock lock(mutex_);
  const absl::Time end = now_ + duration;
  while (changed_.wait_for(lock, std::chrono::minutes(1),
                           [&] { return wake_ups_.size() >= sleepers; })) {
    if (now_ >= end) return true;
    MoveTo(wake_ups_.empty() ? end : std::min(end, *wake_ups_.begin()));
  }
  return false;
}

void SimulatedClock::MoveTo(absl::Time time) {
  now_ = std::max(now_, time);
  wake_ups_.erase(wake_ups_.begin(), wake_ups_.upper_bound(now_));
  changed_.notify_all();
}

}  // namespace spherepow
