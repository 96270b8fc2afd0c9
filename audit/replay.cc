#include "audit/replay.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "audit/auditor.h"
#include "audit/extract.h"
#include "audit/finding.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"
#include "common/protocol/weak_shapes.h"
#include "fleet/replay.h"

namespace spherepow::audit {
namespace {

using fleet::CheckAll;
using fleet::IsFreshSeed;

// Another machine's libm may round the last bits of an interval differently.
bool Close(double x, double y) {
  return x == y || (std::isfinite(y) && std::abs(x - y) <= 1e-9 * std::abs(y));
}

bool Agree(const Finding& a, const Finding& b) {
  return a.result == b.result && Close(a.tops, b.tops) && Close(a.tops_low, b.tops_low) &&
         Close(a.tops_high, b.tops_high);
}

bool CardsAgree(const Card& card, const JudgedCard& judged) {
  const CardFinding& a = card.finding;
  const CardFinding& b = judged.finding;
  return Agree(a, b) && a.claimed_as == b.claimed_as && a.memory_bytes == b.memory_bytes &&
         std::abs(static_cast<double>(a.memory_bytes_low) -
                  static_cast<double>(b.memory_bytes_low)) <= 1000 &&
         Close(a.bandwidth, b.bandwidth) && Close(a.bandwidth_low, b.bandwidth_low) &&
         Close(a.bandwidth_high, b.bandwidth_high);
}

// A threshold far from the claim's would make a rate of too few proofs.
bool FitsItsClaim(const Audit& audit, const Claim& claim, double r_target) {
  if (claim.tops == 0) return true;
  const fleet::Terms& terms = audit.evidence.terms;
  const bool rechecked = audit.leeway().rechecked;
  const auto easiest =
      TargetFor(terms, claim, 0, audit.format == 1 ? 0 : kMostClaimedCards, rechecked);
  const auto hardest = TargetFor(terms, claim, audit.format == 1 ? 0 : HUGE_VAL, 0, rechecked);
  return easiest.ok() && hardest.ok() && r_target <= *easiest + 1e-9 && r_target >= *hardest - 1e-9;
}

absl::Status CheckCards(const Host& host, const fleet::Entry& entry) {
  const auto is_named_as = [](const Card& card, const ReportedDevice& device) {
    return card.device == device.device && card.name == device.name;
  };
  int64_t proofs = 0;
  for (const Card& card : host.cards) {
    SP_RETURN_IF_ERROR(CheckAll({{card.proofs >= 0 && card.proofs <= entry.delivered - proofs,
                                  "its cards have more proofs than it delivered"},
                                 {card.late_proofs >= 0 && card.late_proofs <= entry.late_proofs,
                                  "a card has more late proofs than its host"}}));
    proofs += card.proofs;
  }
  return CheckAll({
      {std::ranges::equal(host.cards, host.devices, is_named_as),
       "its cards are not those reported"},
      {proofs == entry.delivered, "its cards have fewer proofs than it delivered"},
      {std::ranges::count(host.cards, true, &Card::sent_false_proof) ==
           (entry.verdict == fleet::Outcome::kFraud ? 1 : 0),
       "sent_false_proof does not fit its verdict"},
      {host.silent_provers >= 0 && host.silent_provers <= std::ssize(entry.prover_ids),
       "silent_provers is out of range"},
  });
}

absl::Status CheckDataSet(const Chain& chain, const DataSet& set) {
  return CheckAll({
      {chain.ready ? (set.items != 0) == (set.obstacle == Obstacle::kNone) : set.items == 0,
       "a data set has both items and an obstacle, or neither"},
      {set.busy_seconds >= 0 && set.late_proofs >= 0 &&
           set.late_proofs <= memory::kMostLinks * memory::kMostProofs,
       "a data set's time or count is out of range"},
      {set.false_link < 0 || (set.items != 0 && chain.verdict == fleet::Outcome::kFraud),
       "false_link does not fit the verdict"},
  });
}

absl::Status CheckChain(const MemoryTerms& terms, const Chain& chain) {
  for (const DataSet& set : chain.data_sets) SP_RETURN_IF_ERROR(CheckDataSet(chain, set));
  const memory::Plan plan = PlanOf(terms, chain);
  if (!plan.cards.empty() || !chain.links.empty()) {
    SP_RETURN_IF_ERROR(ValidatePlan(plan));
    SP_RETURN_IF_ERROR(ValidateLinks(plan, chain.links));
  }
  const double slack = 1 + 1e-6;  // For the rounding of a time to the clock's unit.
  const bool names_false_proof =
      std::ranges::any_of(chain.data_sets, [](const DataSet& set) { return set.false_link >= 0; });
  return CheckAll({
      {chain.seconds >= 0 && chain.seconds <= slack * (terms.seconds + terms.grace_seconds),
       "seconds is more than the window and its grace"},
      {chain.doubt_seconds >= 0 && chain.doubt_seconds <= slack * terms.seconds &&
           chain.ready_seconds >= 0,
       "a time is not a part of the window"},
      {chain.links.empty() == (chain.verdict == fleet::Outcome::kNone) &&
           names_false_proof == (chain.verdict == fleet::Outcome::kFraud),
       "its verdict does not fit its links"},
  });
}

// Each chain must have cards and seeds of its own, or one card's work could count for two.
absl::Status CheckChains(const Audit& audit) {
  std::set<std::string_view> seeds;
  std::pair<int64_t, int64_t> next_card = {0, 0};
  const fleet::Terms& terms = audit.evidence.terms;
  const double seconds = audit.memory.seconds;
  SP_RETURN_IF_ERROR(CheckAll({
      {audit.memory.paused_seconds >= 0, "a time is negative"},
      {seconds == 0 ? audit.memory.chains.empty()
                    : seconds >= MemorySeconds(terms, absl::ZeroDuration()) &&
                          seconds <= MemorySeconds(terms, absl::Hours(1)),
       "the window for the memory has a length that no audit gives"},
  }));
  for (size_t i = 0; i < audit.memory.chains.size(); ++i) {
    const Chain& chain = audit.memory.chains[i];
    const int64_t cards = std::ssize(chain.data_sets);
    const auto is_new = [&](const std::string& seed) {
      return IsFreshSeed(seed) && seeds.insert(seed).second;
    };
    absl::Status status = CheckAll({
        {std::pair(chain.host, chain.first_card) >= next_card &&
             chain.host < std::ssize(audit.hosts) && chain.first_card >= 0 && cards > 0 &&
             chain.first_card <= std::ssize(audit.hosts[chain.host].cards) - cards,
         "its cards are another chain's, or no host's"},
        {is_new(chain.data_seed) && is_new(chain.chain_seed), "its seeds are not its own"},
    });
    if (status.ok()) status = CheckChain(audit.memory_terms(), chain);
    SP_RETURN_IF_ERROR(fleet::At(absl::StrCat("chain ", i), status));
    next_card = {chain.host, chain.first_card + cards};
  }
  // One prover's cards are in one chain, or they could take turns.
  for (int64_t host = 0; host < std::ssize(audit.hosts); ++host) {
    SP_RETURN_IF_ERROR(CheckAll({{std::ranges::count(audit.memory.chains, host, &Chain::host) <=
                                      std::ssize(audit.entry(host).prover_ids),
                                  "a host has more chains than provers"}}));
  }
  return absl::OkStatus();
}

// A card without a chain would be `short`, so a signer must not be able to leave a chain out.
bool HasEveryChain(const Audit& audit, size_t i) {
  const Host& host = audit.hosts[i];
  if (audit.memory.seconds == 0) return !host.claim.names_memory();
  std::vector<bool> walked(host.devices.size(), audit.memory.interrupted);
  for (const Chain& chain : audit.memory.chains) {
    if (chain.host == static_cast<int64_t>(i))
      std::fill_n(walked.begin() + chain.first_card, chain.data_sets.size(), true);
  }
  for (size_t card = 0; card < walked.size(); ++card) {
    // A card without a name stands for the proofs of a prover that listed no device.
    const ReportedDevice& device = host.devices[card];
    if (!walked[card] && !device.device.empty() && IsAskedForMemory(host.claim, device))
      return false;
  }
  return true;
}

absl::Status CheckHost(const Audit& audit, size_t i) {
  const Host& host = audit.hosts[i];
  const fleet::Entry& entry = audit.entry(i);
  // In format 1, the key has the host's name before its secret.
  std::string_view secret = entry.public_key;
  const bool named = audit.format > 1 || absl::ConsumePrefix(&secret, host.name + '#');
  SP_RETURN_IF_ERROR(CheckAll({
      {named && IsFreshSeed(secret), "its evidence is another host's"},
      {entry.count == 0, "it has a count, which no audit gives"},
      {host.ready_seconds >= 0, "ready_seconds is negative"},
      {ReadRecordedClaim(audit.card_table, host.claim.text) == host.claim,
       "claimed_tops does not fit its claim"},
      {FitsItsClaim(audit, host.claim, entry.r_target), "r_target does not fit its claim"},
  }));
  if (audit.format > 1) {
    SP_RETURN_IF_ERROR(CheckCards(host, entry));
    SP_RETURN_IF_ERROR(CheckAll({{HasEveryChain(audit, i), "a card's chain is missing"}}));
  }
  const JudgedHost judged = JudgeHost(audit, i);
  return CheckAll({
      {Agree(host.finding, judged.finding),
       "its result or its rate does not follow from its proofs and its claim"},
      {std::ranges::equal(host.cards, judged.cards.cards, CardsAgree),
       "a card's result or figures do not follow from its proofs and its claim"},
  });
}

}  // namespace

absl::Status CheckAudit(const Audit& audit, const fleet::PublicKey& signer) {
  const Evidence& evidence = audit.evidence;
  SP_RETURN_IF_ERROR(CheckSignature(signer, audit.signer, SignedText(audit), audit.signature));
  SP_RETURN_IF_ERROR(
      CheckSignature(signer, evidence.signer, SignedText(evidence), evidence.signature));
  SP_RETURN_IF_ERROR(CheckTerms(evidence.terms));
  SP_RETURN_IF_ERROR(CheckAll({
      {evidence.terms.format == audit.format + 1, "its evidence has another format's rules"},
      {audit.format == 1 || audit.card_table > 1, "its table of cards is another format's"},
      {evidence.terms.profile == Profile::kSealed,
       "its profile is not sealed, so its proofs show no work"},
      {evidence.windows.size() == 1 && audit.window().entries.size() == audit.hosts.size(),
       "its evidence is not one window of its hosts"},
      {audit.tolerance >= 0 && audit.tolerance < 1, "its tolerance is not from 0 to below 1"},
      {audit.burn_in_windows >= 0, "burn_in_windows is negative"},
      {audit.format == 1 || ExtractsFit(audit), "its extracts do not fit its hosts"},
  }));
  const fleet::Window& window = audit.window();
  SP_RETURN_IF_ERROR(CheckWindow(evidence.terms, window, signer));
  const std::string_view hash = window.block_hash;
  SP_RETURN_IF_ERROR(
      CheckAll({{window.block_height == 0 && IsFreshSeed(hash.substr(0, 32)) &&
                     IsFreshSeed(hash.substr(32)) &&
                     ClosesTheLeak(window.block_hash, evidence.terms.shape.vocab_size),
                 "its block is not one that an audit draws"}}));
  SP_RETURN_IF_ERROR(CheckChains(audit));
  std::set<std::string_view> names;
  for (size_t i = 0; i < audit.hosts.size(); ++i) {
    const std::string& name = audit.hosts[i].name;
    const bool fresh = !name.empty() && names.insert(name).second;
    SP_RETURN_IF_ERROR(fleet::At(
        "host " + Quoted(name),
        fresh ? CheckHost(audit, i) : absl::DataLossError("its name is empty or there twice")));
  }
  return absl::OkStatus();
}

absl::Status CheckWalks(const Audit& audit, const MemoryPlan& plan, int64_t sample_size) {
  for (const Chain& chain : audit.memory.chains) {
    const bool honest = chain.verdict == fleet::Outcome::kHonest;
    if (!honest && chain.verdict != fleet::Outcome::kFraud) continue;
    const std::string place = "host " + Quoted(audit.hosts[chain.host].name);
    // A smaller sample could miss the fraud.
    Chain again = chain;
    const absl::Status status =
        CheckSample(plan, audit, honest ? sample_size : INT64_MAX, {}, again);
    if (!status.ok()) {
      return absl::UnavailableError(
          absl::StrCat(place, ": could not check its walks: ", status.message()));
    }
    const auto same = [](const DataSet& a, const DataSet& b) {
      return a.false_link == b.false_link && a.false_nonce == b.false_nonce;
    };
    SP_RETURN_IF_ERROR(
        fleet::At(place, CheckAll({{std::ranges::equal(chain.data_sets, again.data_sets, same),
                                    "the verdict on its walks is not what they give"}})));
  }
  return absl::OkStatus();
}

}  // namespace spherepow::audit
