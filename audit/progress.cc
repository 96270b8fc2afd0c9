#include "audit/progress.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "common/base/columns.h"

namespace spherepow::audit {
namespace {

using fleet::Activity;
using fleet::Step;

std::string TimeLeft(absl::Duration left) {
  const absl::Duration shown = absl::Ceil(std::max(left, absl::Seconds(1)), absl::Seconds(1));
  return absl::StrCat(", ", absl::FormatDuration(shown), " left");
}

std::string Verifying(const Activity& activity, int64_t sample_size,
                      std::optional<int64_t> recomputed) {
  int64_t total = 0;
  int64_t done = 0;
  for (const Activity::Participant& host : activity.participants) {
    total += std::min(host.proofs, sample_size);
    if (!host.awaited) done += std::min(host.proofs, sample_size);
  }
  done = std::clamp(recomputed.value_or(0), done, total);
  return absl::StrCat("verifying: ", done, " of ", total, " proofs",
                      done > 0 ? TimeLeft(activity.elapsed / done * (total - done)) : "");
}

std::string StateOf(Step step, const Activity::Participant& host) {
  if (step == Step::kWarmingUp) return host.down ? "no answer" : host.awaited ? "loading" : "ready";
  const char* state = step == Step::kSearching  ? "searching"
                      : step == Step::kStopping ? "stopping"
                                                : "verifying";
  return absl::StrFormat("%-9s %7d proofs",
                         host.down      ? "down"
                         : host.awaited ? state
                                        : "done",
                         host.proofs);
}

}  // namespace

std::string DescribeActivity(const Activity& activity, const AuditPlan& plan,
                             std::optional<int64_t> recomputed) {
  const std::vector<Host>& hosts = plan.hosts;
  std::string text;
  switch (activity.step) {
    case Step::kWarmingUp:
      text = "loading the model, which is not timed";
      break;
    case Step::kSearching:
      text = "measuring" + TimeLeft(plan.window.timing.window - activity.elapsed);
      break;
    case Step::kStopping:
      text = "taking the last proofs";
      break;
    case Step::kVerifying:
      text = Verifying(activity, plan.window.sample_size, recomputed);
      break;
  }
  constexpr size_t kWidestName = 40;
  size_t width = 0;
  for (const Host& host : hosts) width = std::max(width, Legible(host.name).size());
  const int shown = static_cast<int>(std::min(width, kWidestName));
  for (size_t i = 0; i < hosts.size(); ++i) {
    absl::StrAppendFormat(&text, "\n  %-*.*s  %s", shown, shown, Legible(hosts[i].name),
                          StateOf(activity.step, activity.participants[i]));
  }
  return text;
}

}  // namespace spherepow::audit
