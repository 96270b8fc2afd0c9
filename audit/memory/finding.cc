#include "audit/memory/finding.h"

#include <algorithm>
#include <span>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "audit/wording.h"
#include "common/base/text.h"
#include "common/memory/checker.h"
#include "fleet/rate.h"

namespace spherepow::audit {
namespace {

std::string InBrackets(const std::string& text) {
  return text.empty() ? "" : absl::StrCat(" (", Printable(text), ")");
}

void NoteObstacle(const DataSet& set, MemoryFinding& card) {
  card.asked = set.obstacle != Obstacle::kNotAsked;
  card.occupied = set.obstacle == Obstacle::kOccupied;
  if (!card.asked || set.obstacle == Obstacle::kNoRoom) card.declared_bytes = 0;
  card.problem =
      absl::StrCat(card.occupied ? "has memory that other programs hold" : "made no data set",
                   InBrackets(set.problem));
}

// The most that a card can have read in a second in which it walked.
double MostBandwidth(const MemoryTerms& terms, const Chain& chain, const DataSet& set, size_t card,
                     int64_t tries) {
  int64_t proofs = set.late_proofs;
  for (const memory::Link& link : chain.links) proofs += std::ssize(link[card]);
  // A prover that has walked all its links early has had nothing to do for the rest.
  const bool finished = std::ssize(chain.links) == terms.links;
  const double worked =
      std::min(terms.seconds, finished ? chain.seconds : terms.seconds) - chain.doubt_seconds;
  const double walks = fleet::UpperEnd({.proofs = proofs,
                                        .seconds = worked,
                                        .pass_rate = memory::ChanceOfProof({set.items, set.quota}),
                                        .asked_seconds = terms.seconds,
                                        .tries = tries});
  // How long a card waited for the others is its prover's word. That word is taken only as far as
  // the chain ran behind its plan, and the busiest card never gains by it.
  const double busiest = std::ranges::max(chain.data_sets, {}, &DataSet::busy_seconds).busy_seconds;
  const double delay = worked / (memory::kLinkSeconds * static_cast<double>(chain.links.size()));
  const double waiting = set.busy_seconds > 0 ? std::min(busiest / set.busy_seconds, delay) : 1;
  return walks * memory::kCreditedBytes * std::max(waiting, 1.0);
}

std::string WhyNoMemory(const Chain& chain, const memory::ChainFinding& weighed, double seconds) {
  if (chain.verdict == fleet::Outcome::kUnverified)
    return "sent proofs of memory that were not checked";
  if (chain.links.empty()) return "walked no link in time";
  if (2 * weighed.counted_links < std::ssize(chain.links)) {
    return absl::StrCat("proved no memory, since ", std::ssize(chain.links) - weighed.counted_links,
                        " of the chain's ", chain.links.size(), " links had too few proofs");
  }
  return absl::StrFormat(
      "proved no memory, since the chain's links took %.0f ms each, and %.0f ms is the most",
      1e3 * seconds / static_cast<double>(weighed.counted_links),
      1e3 * memory::kLongestLinkSeconds);
}

void JudgeChain(const Audit& audit, const Chain& chain, std::span<MemoryFinding> cards) {
  const MemoryTerms terms = audit.memory_terms();
  const bool paused = audit.memory.paused_seconds > 0;
  const std::string trouble = paused ? "the auditor was paused" : chain.problem;
  std::vector<size_t> walkers;  // The devices that are the plan's cards.
  std::vector<double> busy_seconds;
  for (size_t i = 0; i < cards.size(); ++i) {
    const DataSet& set = chain.data_sets[i];
    cards[i].asked = true;
    // A pause of ours can break a link.
    cards[i].down = chain.down && !paused;
    cards[i].problem = "proved no memory" + InBrackets(trouble);
    if (chain.ready && set.items == 0) NoteObstacle(set, cards[i]);
    if (set.items == 0) continue;
    walkers.push_back(i);
    busy_seconds.push_back(set.busy_seconds);
  }
  if (walkers.empty()) return;

  // All provers are charged the whole window, so that two cannot take turns on one card.
  const double seconds = std::max(terms.seconds, chain.seconds);
  const memory::ChainFinding weighed =
      WeighChain(PlanOf(terms, chain), chain.links, busy_seconds, seconds, terms.sample_size);
  const auto laggard = std::ranges::find(weighed.cards, true, &memory::CardFinding::holds_up);
  for (size_t card = 0; card < walkers.size(); ++card) {
    const DataSet& set = chain.data_sets[walkers[card]];
    const memory::CardFinding& figures = weighed.cards[card];
    MemoryFinding& finding = cards[walkers[card]];
    finding.declared_bytes = figures.memory_bytes;
    finding.sent_false_proof = set.false_link >= 0;
    finding.bandwidth_high = MostBandwidth(terms, chain, set, card, audit.leeway().tries);
    finding.doubt = chain.doubt_seconds / terms.seconds;
    if (chain.verdict == fleet::Outcome::kHonest && weighed.proves_memory) {
      finding.bytes = figures.memory_bytes;
      finding.bytes_low = figures.memory_bytes_low;
      finding.bandwidth = figures.bandwidth;
      finding.bandwidth_low = figures.bandwidth_low;
      finding.problem = trouble.empty() ? "" : "did not walk undisturbed";
    } else {
      finding.problem = WhyNoMemory(chain, weighed, seconds);
    }
    if (laggard != weighed.cards.end() &&
        (figures.holds_up || finding.problem.empty() || finding.bytes == 0)) {
      const size_t named = chain.first_card + walkers[laggard - weighed.cards.begin()];
      absl::StrAppend(&finding.problem, finding.problem.empty() ? "" : "; it ",
                      figures.holds_up
                          ? "held up its prover's other cards"
                          : "was held up by " + CardLabel(audit.hosts[chain.host], named));
    }
    finding.problem += InBrackets(trouble);
  }
}

}  // namespace

std::vector<MemoryFinding> JudgeMemory(const Audit& audit, size_t host) {
  std::vector<MemoryFinding> cards(audit.hosts[host].cards.size());
  if (audit.memory.interrupted) {
    for (MemoryFinding& card : cards)
      card.problem = "proved no memory, since the audit was interrupted";
  }
  for (const Chain& chain : audit.memory.chains) {
    if (chain.host != static_cast<int64_t>(host)) continue;
    JudgeChain(audit, chain, std::span(cards).subspan(chain.first_card, chain.data_sets.size()));
  }
  const bool fraud = std::ranges::any_of(cards, &MemoryFinding::sent_false_proof);
  for (MemoryFinding& card : cards) card.host_is_fraud = fraud;
  return cards;
}

}  // namespace spherepow::audit
