// These functions run a burn-in (docs/burn-in.md). A burn-in runs audits one after another, and
// keeps the cards under load between them. Each of these audits is called a window.
#pragma once

#include <cstdint>
#include <functional>

#include "absl/status/statusor.h"
#include "audit/auditor.h"
#include "audit/burn_in/record.h"

namespace spherepow::audit {

struct BurnInPlan {
  AuditPlan audit;             // The plan of each window.
  absl::Duration length = {};  // How long the burn-in is to run.
  // `shares_verifier` returns true for an audited device that our verifier may be using too. Each
  // window is then verified before the next one begins, since verifying would slow that device.
  std::function<bool(const ReportedDevice&)> shares_verifier = [](const ReportedDevice&) {
    return false;
  };
  // `began` is called as each window begins. Windows count from 1.
  std::function<void(int64_t window, absl::Duration time_left)> began = [](int64_t,
                                                                           absl::Duration) {};
  // `judged` is called with each window once it has its results. It is called on a background
  // thread, one call at a time.
  std::function<void(const Audit& window, const BurnIn& so_far)> judged = [](const Audit&,
                                                                             const BurnIn&) {};
  // `checkpoint` is called with the signed record about once a minute, on the same thread as
  // `judged`. The callback can save the record, so that a crash loses little.
  std::function<void(const BurnIn& so_far)> checkpoint = [](const BurnIn&) {};
};

// ShortestWindow returns the least time that each window must last, in a burn-in of `hosts` that
// runs for `length`. Shorter windows would be so many that the record would be too large to read
// back.
absl::Duration ShortestWindow(absl::Duration length, std::span<const Host> hosts);

// RunBurnIn runs windows until plan.length has passed, finishes the current window, and returns the
// signed burn-in. It runs one extra window if a host would pass except that its last window was
// undecided (`down` or `inconclusive`).
//
// RunBurnIn stops early if it is interrupted, if it meets an error, or if no host could be measured
// in the first window. It then returns the windows that it has so far. If it has no window, it
// returns an error.
absl::StatusOr<BurnIn> RunBurnIn(BurnInPlan plan, const fleet::Fleet& fleet,
                                 const fleet::SigningKey& key);

}  // namespace spherepow::audit
