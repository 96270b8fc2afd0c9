#include "audit/memory/window.h"

#include <algorithm>
#include <deque>

#include "absl/strings/str_cat.h"
#include "audit/memory/session.h"
#include "audit/wording.h"
#include "common/base/status_macros.h"
#include "common/protocol/sample.h"
#include "fleet/turns.h"

namespace spherepow::audit {
namespace {

// A CPU proves only what is claimed of it, which is the largest size among the described cards.
int64_t BytesForCpu(const Claim& claim) {
  int64_t bytes = 0;
  for (const CountedCards& some : claim.cards) {
    if (some.kind.is_described()) bytes = std::max(bytes, some.kind.memory_bytes);
  }
  return bytes;
}

bool IsAsked(const Audit& audit, const CardsOfProver& prover) {
  const Host& host = audit.hosts[prover.host];
  return std::ranges::any_of(
      std::span(host.devices).subspan(prover.first_card, prover.count),
      [&](const ReportedDevice& device) { return IsAskedForMemory(host.claim, device); });
}

// Has every prover make its data sets and walk its chain.
void GatherChains(const MemoryPlan& plan, std::span<const CardsOfProver> provers,
                  const fleet::Timing& timing, Audit& audit) {
  const MemoryTerms terms = audit.memory_terms();
  const fleet::Timing walking = {.window = absl::Seconds(terms.seconds),
                                 .grace = absl::Seconds(terms.grace_seconds),
                                 .clock = timing.clock};
  // After its chain a prover rechecks its proofs, which can take 6 s (prover/memory_hold.cc).
  const absl::Duration patience = absl::Seconds(10);
  const absl::Duration making_time = std::min(timing.warm_up, absl::Hours(12));
  std::deque<MemorySession> sessions;
  std::vector<size_t> hosts;
  for (Chain& chain : audit.memory.chains) {
    const HoldRequest request = {.cpu_bytes = BytesForCpu(audit.hosts[chain.host].claim),
                                 .duration = making_time + walking.window + patience};
    sessions.emplace_back(*provers[sessions.size()].link, terms, chain, request);
    hosts.push_back(chain.host);
  }
  fleet::Turns turns(hosts, *timing.clock);
  absl::Time next_report = absl::InfinitePast();
  // Returns whether the step goes on. It also notes a pause of ours since the last tick.
  const auto report = [&](const char* step, bool (MemorySession::*is_awaited)() const,
                          fleet::Schedule& schedule) {
    const int64_t awaited = std::ranges::count_if(sessions, is_awaited);
    if (timing.clock->Now() >= next_report) {
      next_report = timing.clock->Now() + fleet::kProgressInterval;
      plan.progress(absl::StrCat(step, ": waiting for ", Counted(awaited, "prover")));
    }
    schedule.Listen();
    audit.memory.interrupted = timing.interrupted();
    return awaited > 0 && !audit.memory.interrupted;
  };

  // No prover gets its chain's seed until all have their data sets.
  fleet::Schedule making(timing);
  do {
    turns.Tick([&](size_t prover) {
      sessions[prover].AwaitDataSets(making.Now());
      return false;
    });
  } while (report("filling the cards' memory", &MemorySession::is_making, making) &&
           making.Now() < making_time);
  if (audit.memory.interrupted) return;

  fleet::Schedule schedule(walking);
  for (MemorySession& session : sessions) session.StartWalking(schedule);
  // Links that come after the cutoff cannot count, but a chain that is heard to its end leaves no
  // doubt about its bandwidth.
  do {
    turns.Tick([&](size_t prover) {
      schedule.Listen();
      return sessions[prover].Advance();
    });
  } while (report("walking through it", &MemorySession::is_walking, schedule) &&
           schedule.Now() < std::max(schedule.cutoff(), schedule.listening_since()) + patience);
  audit.memory.paused_seconds = absl::ToDoubleSeconds(making.paused() + schedule.paused());
  for (size_t i = 0; i < sessions.size(); ++i) {
    sessions[i].Conclude();
    const Chain& chain = audit.memory.chains[i];
    for (size_t device = 0; device < chain.data_sets.size(); ++device) {
      ReportedDevice& reported = audit.hosts[chain.host].devices[chain.first_card + device];
      if (reported.faulty || sessions[i].faults()[device].empty()) continue;
      reported.faulty = true;
      reported.problem = sessions[i].faults()[device];
    }
  }
}

}  // namespace

bool IsAskedForMemory(const Claim& claim, const ReportedDevice& device) {
  return device.device != "cpu" || BytesForCpu(claim) > 0;
}

absl::Status GatherMemory(const MemoryPlan& plan, std::span<const CardsOfProver> provers,
                          const fleet::Timing& timing, Audit& audit) {
  std::vector<CardsOfProver> asked;
  for (const CardsOfProver& prover : provers) {
    if (audit.memory.seconds > 0 && IsAsked(audit, prover)) asked.push_back(prover);
  }
  audit.memory.interrupted = !asked.empty() && timing.interrupted();
  if (asked.empty() || audit.memory.interrupted) return absl::OkStatus();
  std::vector<Chain>& chains = audit.memory.chains;
  for (const CardsOfProver& prover : asked) {
    Chain& chain = chains.emplace_back(Chain{prover.host, prover.first_card});
    SP_ASSIGN_OR_RETURN(chain.data_seed, FreshSeed());
    SP_ASSIGN_OR_RETURN(chain.chain_seed, FreshSeed());
    chain.data_sets.resize(prover.count);
  }
  GatherChains(plan, asked, timing, audit);
  if (audit.memory.interrupted) chains.clear();
  return absl::OkStatus();
}

void CheckMemory(const MemoryPlan& plan, const CancelCheck& interrupted, Audit& audit) {
  std::vector<Chain>& chains = audit.memory.chains;
  for (size_t i = 0; i < chains.size(); ++i) {
    plan.progress(
        absl::StrCat("checking the walks: ", i, " of ", Counted(std::ssize(chains), "prover")));
    if (chains[i].links.empty()) continue;
    const absl::Status status = CheckSample(plan, audit, INT64_MAX, interrupted, chains[i]);
    if (status.ok()) continue;
    chains[i].verdict = fleet::Outcome::kUnverified;
    chains[i].problem = Brief(status.message());
    audit.memory.interrupted = interrupted();
  }
}

absl::Status CheckSample(const MemoryPlan& plan, const Audit& audit, int64_t sample_size,
                         const CancelCheck& cancelled, Chain& chain) {
  const MemoryTerms terms = audit.memory_terms();
  // The host's seed was signed for before its first window, and no prover has seen it.
  const std::string seed = absl::StrCat(audit.entry(chain.host).seed, "_memory_", chain.first_card);
  const memory::CheckOptions options = {.seconds = terms.seconds,
                                        .sample_size = std::min(sample_size, terms.sample_size),
                                        .sample_seed = seed,
                                        .threads = plan.threads,
                                        .cancelled = cancelled};
  SP_ASSIGN_OR_RETURN(const memory::ChainFinding finding,
                      plan.check(PlanOf(terms, chain), {chain.links}, options));
  chain.verdict = finding.honest ? fleet::Outcome::kHonest : fleet::Outcome::kFraud;
  auto card = finding.cards.begin();
  for (DataSet& set : chain.data_sets) {
    if (set.items == 0) continue;
    const std::optional<memory::InvalidProof>& invalid = card++->invalid;
    set.false_link = invalid ? invalid->link : -1;
    set.false_nonce = invalid ? static_cast<int64_t>(invalid->nonce) : -1;
  }
  return absl::OkStatus();
}

}  // namespace spherepow::audit
