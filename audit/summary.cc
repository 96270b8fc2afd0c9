#include "audit/summary.h"

#include <algorithm>

#include "audit/finding.h"
#include "audit/next_step.h"
#include "audit/reasons.h"

namespace spherepow::audit {

Summary Summarise(const Audit& audit) {
  Summary summary = {.format = audit.format,
                     .signer = audit.signer,
                     .version = audit.version,
                     .time = audit.window().start_time,
                     .tolerance = audit.tolerance,
                     .terms = audit.evidence.terms,
                     .seconds = audit.seconds(),
                     .memory_seconds = audit.memory.chains.empty() ? 0 : audit.memory.seconds,
                     .block_hash = audit.window().block_hash,
                     .interrupted = audit.interrupted(),
                     .cut_from = audit.cut_from};
  const auto warnings = WarningsFor(audit);
  for (size_t i = 0; i < audit.hosts.size(); ++i) {
    const JudgedHost judged = JudgeHost(audit, i);
    const fleet::Entry& entry = audit.entry(i);
    HostSummary host = {.host = audit.hosts[i],
                        .reason = ReasonFor(audit, i),
                        .next_step = NextStepFor(audit, i),
                        .warnings = warnings[i],
                        .missing = judged.cards.missing,
                        .missing_result = judged.missing,
                        .proofs = entry.delivered,
                        .seconds = entry.seconds,
                        .uptime = Uptime(audit, i),
                        .doubt_seconds = entry.doubt_seconds};
    for (const JudgedCard& card : judged.cards.cards)
      host.notes.push_back({card.reason, card.follows_host});
    summary.hosts.push_back(std::move(host));
  }
  return summary;
}

const CardKind* ClaimedKindOf(const Host& host, const Card& card) {
  const auto found = std::ranges::find_if(host.claim.cards, [&](const CountedCards& some) {
    return some.kind.name == card.finding.claimed_as;
  });
  return found == host.claim.cards.end() ? nullptr : &found->kind;
}

}  // namespace spherepow::audit
