// A retry for a service that is still starting. The retry lets a script start a service and then
// call it at once, without waiting in between.
#pragma once

#include <algorithm>

#include "absl/status/status.h"
#include "common/api/collect.h"
#include "common/api/follower.h"
#include "common/base/clock.h"

namespace spherepow::cli {

// CallStartingService runs `call`, which returns a StatusOr. If the result is Unavailable, it
// repeats the call for up to a few seconds.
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
