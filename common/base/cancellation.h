// Cancellation tells long-running work that nobody wants its result any more.
#pragma once

#include <functional>

#include "absl/status/status.h"

namespace spherepow {

// Long-running work polls a CancelCheck, perhaps from other threads. When the CancelCheck returns
// true, the work ends with Cancelled.
using CancelCheck = std::function<bool()>;

// CheckCancelled calls `cancelled`, and turns true into Cancelled and false into OK. An empty
// `cancelled` gives OK.
inline absl::Status CheckCancelled(const CancelCheck& cancelled) {
  return cancelled && cancelled() ? absl::CancelledError("the work was cancelled")
                                  : absl::OkStatus();
}

}  // namespace spherepow
