// Runs a burn-in: audits one after another, with no pause in the cards' load (docs/burn-in.md).
#pragma once

#include <cstdint>
#include <functional>

#include "absl/status/statusor.h"
#include "audit/auditor.h"
#include "audit/burn_in/record.h"

namespace spherepow::audit {

struct BurnInPlan {
  AuditPlan audit;  // The plan of each window.
  absl::Duration length = {};
  // Whether the hosts are the auditor's own processor. A window is then verified before the next
  // begins, since verifying would slow the host down.
  bool shares_processor = false;
  // Is told of each window as it begins to be measured. Windows count from 1.
  std::function<void(int64_t window, absl::Duration time_left)> began = [](int64_t,
                                                                           absl::Duration) {};
  // Is given each window once it is judged. It is called on another thread, one call at a time.
  std::function<void(const Audit& window, const BurnIn& so_far)> judged = [](const Audit&,
                                                                             const BurnIn&) {};
  // Is given the signed record about once a minute, on that other thread, so that a crash loses
  // little.
  std::function<void(const BurnIn& so_far)> checkpoint = [](const BurnIn&) {};
};

// Returns the shortest window with which a burn-in of these hosts can last for `length`. With
// shorter windows its record would have too many figures to be read.
absl::Duration ShortestWindow(absl::Duration length, std::span<const Host> hosts);

// Returns the signed burn-in. It ends with the first window that ends after plan.length. It ends
// sooner if it is interrupted, or if no host could be measured in the first window. An interruption
// before the first window gives Cancelled.
absl::StatusOr<BurnIn> RunBurnIn(BurnInPlan plan, const fleet::Fleet& fleet,
                                 const fleet::SigningKey& key);

}  // namespace spherepow::audit
