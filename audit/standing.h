// The schedule and the history of a standing audit, which audits again and again.
#pragma once

#include <functional>
#include <vector>

#include "absl/time/time.h"
#include "audit/summary.h"

namespace spherepow::audit {

// Calls `audit_once` until `wait` returns true. `wait` sleeps for up to so long, and returns
// whether the run is to end. The time between two starts is from half to one and a half times
// `every`, so that a host cannot tell when the next audit will come.
void KeepAuditing(absl::Duration every, const std::function<void()>& audit_once,
                  const std::function<bool(absl::Duration)>& wait);

// The figures of a standing audit's latest 1,000 audits, which its report charts.
class StandingHistory {
 public:
  // Adds an audit, and returns its summary with each host's history. That summary is valid until
  // the next call. Every audit must be of the same hosts.
  Summary Add(const Audit& audit);

 private:
  std::vector<History> hosts_;
};

}  // namespace spherepow::audit
