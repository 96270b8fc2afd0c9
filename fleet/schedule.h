// A Schedule holds a window's deadlines, which are fixed when the window opens. A message is judged
// by when it arrived, not by when we read it. The deadlines do not move, whatever a prover sends
// and however much this process is delayed.
#pragma once

#include <algorithm>
#include <optional>
#include <utility>

#include "fleet/attendance.h"
#include "fleet/timing.h"

namespace spherepow::fleet {

// All times in a Schedule are measured from the moment when the window opened. Use a Schedule from
// one thread only.
class Schedule {
 public:
  // The constructor opens the window.
  explicit Schedule(const Timing& timing)
      : clock_(*timing.clock),
        opening_(clock_.Now()),
        length_(timing.window),
        grace_(timing.grace) {}

  absl::Duration Now() const { return clock_.Now() - opening_; }

  // Arrival converts a message's time of arrival to a time since the opening. It returns Now() if
  // `time` is missing, before the opening or in the future.
  absl::Duration Arrival(std::optional<absl::Time> time) const {
    const absl::Time now = clock_.Now();
    return (time && *time >= opening_ && *time <= now ? *time : now) - opening_;
  }

  // length() is when the window closes at the latest. cutoff() is the last moment at which a proof
  // may arrive.
  absl::Duration length() const { return length_; }
  absl::Duration cutoff() const { return length_ + grace_; }

  // CutShort closes the window now and shortens the grace period. It is used when the user
  // interrupts the window.
  void CutShort() {
    length_ = std::min(length_, Now());
    grace_ = std::min(grace_, DefaultGrace(length_));
  }

  // Listen must be called in every pass of the window's loop. If more than a second passes between
  // two calls, the Schedule assumes that this process was paused, for example by Ctrl-Z or because
  // a laptop slept.
  void Listen() {
    const absl::Duration before = std::exchange(last_tick_, Now());
    if (last_tick_ - before <= absl::Seconds(1)) return;
    pauses_.Add(before, last_tick_);
    listening_since_ = last_tick_;
  }

  absl::Duration listening_since() const { return listening_since_; }
  absl::Duration paused() const { return pauses_.Until(cutoff()); }

 private:
  const Clock& clock_;
  const absl::Time opening_;
  absl::Duration length_;
  absl::Duration grace_;
  absl::Duration last_tick_;
  absl::Duration listening_since_;
  Stretches pauses_;
};

}  // namespace spherepow::fleet
