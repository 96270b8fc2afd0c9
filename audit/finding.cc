#include "audit/finding.h"

#include <algorithm>
#include <cmath>

#include "fleet/rate.h"

namespace spherepow::audit {
namespace {

using fleet::Outcome;

Result ResultOfTotal(const Audit& audit, size_t i, const Finding& rate) {
  const Host& host = audit.hosts[i];
  const fleet::Entry& entry = audit.entry(i);
  if (entry.verdict == Outcome::kFraud) return Result::kFraud;
  if (entry.verdict == Outcome::kUnverified) return Result::kInconclusive;
  const bool reaches_bar = entry.verdict == Outcome::kHonest && rate.tops_low >= audit.bar(i);
  // With a GPU left out, the rate says little of the host, unless its other GPUs meet a claim.
  if (!host.unusable_gpus.empty() &&
      !(reaches_bar && !host.claim.text.empty() && !ComputesOnCpu(host))) {
    return Result::kInconclusive;
  }
  if (reaches_bar) return Result::kPass;
  const bool down = WasDown(audit, i);
  const bool slow = MostWithDoubtCredited(audit, i, rate) < audit.slow_bar(i);
  // In format 1, any outage came before `slow`.
  if (slow && !(down && audit.format == 1)) return Result::kSlow;
  return down ? Result::kDown : Result::kInconclusive;
}

// A host that did not list all its cards, or whose prover cannot use some, is not short of them.
Result ResultOfMissingCards(const Audit& audit, size_t i) {
  const Host& host = audit.hosts[i];
  if (host.silent_provers > 0) return WasDown(audit, i) ? Result::kDown : Result::kInconclusive;
  return host.unusable_gpus.empty() ? Result::kShort : Result::kInconclusive;
}

}  // namespace

JudgedHost JudgeHost(const Audit& audit, size_t i) {
  const Host& host = audit.hosts[i];
  const fleet::ProvenRate rate =
      RateOf(audit.evidence.terms, audit.window(), audit.entry(i), audit.leeway());
  JudgedHost judged = {.finding = InTops(audit, rate)};
  judged.total = ResultOfTotal(audit, i, judged.finding);
  judged.cards = JudgeCards(audit, i, judged.finding);
  if (!judged.cards.missing.empty()) judged.missing = ResultOfMissingCards(audit, i);
  Result result = judged.missing;
  for (const JudgedCard& card : judged.cards.cards) {
    if (card.excuses_total && judged.total == Result::kSlow) judged.total = Result::kInconclusive;
    if (CountsForHost(host, card)) result = std::min(result, card.finding.result);
  }
  // A false proof of memory voids the host's rate, as one of the forward pass does.
  if (result == Result::kFraud) judged.finding = {};
  judged.finding.result = std::min(result, judged.total);
  return judged;
}

bool CountsForHost(const Host& host, const JudgedCard& card) {
  // Without a bar a card can fail only by fraud or a fault, and either counts under any claim.
  return card.kind != nullptr || host.claim.text.empty() || IsFailure(card.finding.result);
}

double Uptime(const Audit& audit, size_t host) {
  const double down = audit.entry(host).down_seconds;
  return down > 0 ? std::max(0.0, 1 - down / audit.seconds()) : 1;
}

double MostWithDoubtCredited(const Audit& audit, size_t host, const Finding& finding) {
  if (std::isinf(finding.tops_high)) return finding.tops_high;
  const double doubt = audit.entry(host).doubt_seconds / audit.seconds();
  return (1 - doubt) * finding.tops_high + doubt * audit.hosts[host].claim.tops;
}

bool ComputesOnCpu(const Host& host) {
  return !host.devices.empty() &&
         std::ranges::count(host.devices, "cpu", &ReportedDevice::device) ==
             std::ssize(host.devices);
}

}  // namespace spherepow::audit
