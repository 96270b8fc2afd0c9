// A retry for a service that is still starting. With it, a script can start a service and call it
// on the next line.
#pragma once

#include <algorithm>

#include "absl/status/status.h"
#include "common/api/collect.h"
#include "common/api/follower.h"
#include "common/base/clock.h"

namespace spherepow::cli {

// CallStartingService runs `call`, which returns a StatusOr. While the result is Unavailable, it
// tries again for a few seconds.
template <typename Function>
auto CallStartingService(const Function& call, absl::Time deadline = absl::InfiniteFuture()) {
  deadline = std::min(deadline, RealClock().Now() + CollectOptions().connect_patience);
  auto result = call();
  while (absl::IsUnavailable(result.status()) && RealClock().Now() + 2 * kRetryPause < deadline) {
    RealClock().SleepFor(kRetryPause);
    result = call();
  }
  return result;
}

}  // namespace spherepow::cli
