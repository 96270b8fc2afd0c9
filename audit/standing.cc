#include "audit/standing.h"

#include <random>

#include "common/base/clock.h"

namespace spherepow::audit {

void KeepAuditing(absl::Duration every, const std::function<void()>& audit_once,
                  const std::function<bool(absl::Duration)>& wait) {
  std::random_device entropy;
  for (absl::Time next = RealClock().Now(); !wait(next - RealClock().Now());) {
    if (RealClock().Now() < next) continue;
    next = RealClock().Now() + every * std::uniform_real_distribution(0.5, 1.5)(entropy);
    audit_once();
  }
}

Summary StandingHistory::Add(const Audit& audit) {
  constexpr size_t kMostAudits = 1000;
  Summary summary = Summarise(audit);
  summary.standing = true;
  hosts_.resize(audit.hosts.size());
  for (size_t i = 0; i < hosts_.size(); ++i) {
    std::vector<WindowFigures>& windows = hosts_[i].windows;
    if (windows.size() == kMostAudits) windows.erase(windows.begin());
    AddWindow(audit, i, hosts_[i]);
    summary.hosts[i].history = &hosts_[i];
  }
  return summary;
}

}  // namespace spherepow::audit
