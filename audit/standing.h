// The schedule and the history of a standing audit, which is an audit that repeats (--every).
#pragma once

#include <functional>
#include <vector>

#include "absl/time/time.h"
#include "audit/summary.h"

namespace spherepow::audit {

// KeepAuditing calls `audit_once` again and again, until `wait` returns true. `wait` must sleep for
// at most the given time, and return whether to stop. The time between two starts is random, from
// 0.5 to 1.5 times `every`, so that a host cannot tell when the next audit will come.
void KeepAuditing(absl::Duration every, const std::function<void()>& audit_once,
                  const std::function<bool(absl::Duration)>& wait);

// A StandingHistory keeps the figures of the latest 1,000 audits, for the charts in the report.
class StandingHistory {
 public:
  // Add stores an audit's figures, and returns a summary of the audit. The summary includes each
  // host's history. The summary is valid until the next call. Every audit must have the same hosts.
  Summary Add(const Audit& audit);

 private:
  std::vector<History> hosts_;
};

}  // namespace spherepow::audit
