// A window's time limits, and its reports of progress.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "absl/time/time.h"
#include "common/base/cancellation.h"
#include "common/base/clock.h"

namespace spherepow::fleet {

enum class Step { kWarmingUp, kSearching, kStopping, kVerifying };

struct Activity {
  struct Participant {
    int64_t proofs = 0;
    bool awaited = false;  // Whether the step is still waiting for this participant.
    bool down = false;     // Whether one of its provers is down now.
  };

  Step step;
  // `elapsed` is the time since the step began. In kStopping, it is the time since the search
  // began.
  absl::Duration elapsed;
  std::vector<Participant> participants;
};

inline constexpr absl::Duration kProgressInterval = absl::Milliseconds(250);

// DefaultGrace returns the grace period: the extra time for proofs to arrive after a window has
// closed. A prover could go on working in that time, so the grace period is at most 5% of the
// window.
inline absl::Duration DefaultGrace(absl::Duration window) {
  return std::min(window / 20, absl::Seconds(5));
}

// RoundDuration returns the time limit to give a prover whose round must run for the time `needed`.
// With that limit, the prover ends the round by itself if we never send a stop. If `needed` is over
// a year, the round gets no limit.
inline std::optional<absl::Duration> RoundDuration(absl::Duration needed) {
  if (needed > absl::Hours(24 * 365)) return std::nullopt;
  return needed + absl::Seconds(1);
}

struct Timing {
  // How long a warm-up may take.
  absl::Duration warm_up = absl::Minutes(1);
  // How long the window stays open. The window closes sooner if no prover is left to wait for.
  absl::Duration window = absl::Minutes(5);
  // How long a prover may still deliver its proofs after the window has closed.
  absl::Duration grace = DefaultGrace(window);
  // How long to wait for a prover or a verifier that is down, once nothing else is left to do.
  // `patience` does not apply to a prover that has accepted a round with no limit on its nonces. We
  // wait for such a prover until the window closes.
  absl::Duration patience = absl::Seconds(10);
  // How long all verdicts of a window may take.
  absl::Duration verify_timeout = absl::Minutes(10);
  CancelCheck interrupted = [] { return false; };
  std::function<void(const Activity&)> progress = [](const Activity&) {};
  Clock* clock = &RealClock();
};

}  // namespace spherepow::fleet
