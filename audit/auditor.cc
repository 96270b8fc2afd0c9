#include "audit/auditor.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "audit/extract.h"
#include "audit/finding.h"
#include "audit/inventory.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"
#include "common/base/version.h"
#include "common/protocol/difficulty.h"
#include "common/protocol/profile.h"
#include "common/protocol/sample.h"
#include "fleet/warm_up.h"

namespace spherepow::audit {
namespace {

constexpr size_t kLongestName = 1000;

// The pass rate of a host that has no claim and says nothing of its rate.
constexpr double kBlindPassRate = 0.05;

// Returns the host's rate over that of its slowest card, which is 8 for eight equal cards. One
// threshold holds for a whole host, so its slowest card decides how many proofs it needs.
double SharesOf(const Claim& claim, int64_t said_cards) {
  auto shares = static_cast<double>(std::max<int64_t>(said_cards, 1));
  for (const CountedCards& some : claim.cards) {
    if (some.kind.tops.pass > 0) shares = std::max(shares, claim.tops / some.kind.tops.pass);
  }
  return shares;
}

}  // namespace

absl::StatusOr<std::vector<Host>> HostsOf(const fleet::Listing& listing, const Claim& otherwise) {
  std::vector<Host> hosts;
  for (const fleet::Listing::Participant& participant : listing.participants) {
    Host& host = hosts.emplace_back(Host{participant.name, otherwise});
    if (host.name.size() > kLongestName) {
      return absl::InvalidArgumentError(
          absl::StrCat("the name ", Quoted(host.name), " has over ", kLongestName, " bytes"));
    }
    const std::optional<Json>& claim = participant.own_value;
    if (!claim) continue;
    if (!claim->is_string()) return claim->MustBe(R"(text such as "1400TOPS" or "8xH100")");
    SP_ASSIGN_OR_RETURN(host.claim,
                        ParseClaim("the claim of " + Quoted(host.name), *claim->As<std::string>()));
  }
  return hosts;
}

int64_t WantedProofs(const Claim& claim, int64_t said_cards) {
  return std::llround(std::clamp<double>(SharesOf(claim, said_cards) * kWantedProofsOfCard,
                                         kWantedProofs, kMostWantedProofs));
}

absl::StatusOr<double> TargetFor(const fleet::Terms& terms, const Claim& claim, double said_rate,
                                 int64_t said_cards, bool rechecked) {
  const double claimed = claim.tops * 1e12 / OperationsPerNonce(terms.shape, terms.profile);
  const double rate = claimed > 0 ? std::clamp(said_rate, claimed, 8 * claimed) : said_rate;
  if (!(rate > 0)) return TargetForPassRate(terms.shape.vocab_size, kBlindPassRate);
  const double nonces = rate * terms.seconds;
  double pass_rate = static_cast<double>(WantedProofs(claim, said_cards)) / nonces;
  if (rechecked) {
    // With n nonces and the pass rate p, a card's lower end loses p to the recheck and about
    // 2.7 / √(n·p) to chance. The sum of the two is least at p = ∛(1.8 / n).
    pass_rate = std::min(pass_rate, std::cbrt(1.8 * SharesOf(claim, said_cards) / nonces));
  }
  return TargetForPassRate(terms.shape.vocab_size, std::clamp(pass_rate, kLowestPassRate, 1.0));
}

int64_t MostProofs(const AuditPlan& plan, const Claim& claim, int64_t said_cards) {
  const int64_t given = plan.window.max_proofs;
  const int64_t scaled =
      std::min(given, kMaxProofs) * WantedProofs(claim, said_cards) / kWantedProofs;
  return std::max(given, std::min(scaled, kMaxProofs));
}

absl::StatusOr<MeasuredAudit> MeasureAudit(const AuditPlan& plan, const fleet::Fleet& fleet,
                                           const fleet::SigningKey& key) {
  const fleet::Terms terms = TermsOf(plan.window, fleet);
  fleet::Window window;
  SP_ASSIGN_OR_RETURN(window.block_hash, FreshBlockHash(plan.window));
  const auto warm_ups = WarmUp(terms, window, fleet, plan.window.timing);
  fleet::WindowPlan window_plan = plan.window;
  window_plan.recheck = plan.burn_in_windows > 0;
  absl::Duration round_trip;
  for (size_t i = 0; i < plan.hosts.size(); ++i) {
    const Claim& claim = plan.hosts[i].claim;
    int64_t cards = 0;
    for (const ProverStatus& said : warm_ups[i].said)
      cards += std::min<int64_t>(std::ssize(said.devices), fleet::kMostDevices);
    SP_ASSIGN_OR_RETURN(const double r_target,
                        TargetFor(terms, claim, warm_ups[i].said_rate, cards, window_plan.recheck));
    window_plan.own_max_proofs.push_back(MostProofs(plan, claim, cards));
    // The key seeds every input, and is a secret until the window opens.
    SP_ASSIGN_OR_RETURN(const std::string secret, FreshSeed());
    window.entries.push_back({secret, r_target});
    round_trip = std::max(round_trip, warm_ups[i].round_trip);
  }
  SP_ASSIGN_OR_RETURN(auto provers, GatherWindow(window_plan, fleet, key, window));

  const std::string signer = key.public_key().Hex();
  Audit audit = {
      kAuditFormat, signer, plan.tolerance, plan.hosts, {signer, terms, {std::move(window)}}};
  audit.version = Version();
  audit.standing = plan.standing;
  audit.burn_in_windows = plan.burn_in_windows;
  for (size_t i = 0; i < audit.hosts.size(); ++i) {
    std::string& problem = audit.evidence.windows[0].entries[i].problem;
    if (warm_ups[i].late && problem.empty()) problem = "it was not ready within --load-timeout";
    audit.hosts[i].ready_seconds = absl::ToDoubleSeconds(warm_ups[i].time);
  }
  std::vector<CardsOfProver> cards = TakeInventory(provers, warm_ups, audit);
  if (plan.memory.wanted) audit.memory.seconds = MemorySeconds(terms, round_trip);
  SP_RETURN_IF_ERROR(GatherMemory(plan.memory, cards, plan.window.timing, audit));
  return MeasuredAudit{std::move(audit), std::move(provers), std::move(cards)};
}

absl::StatusOr<Audit> SettleAudit(const AuditPlan& plan, const fleet::Panel& panel,
                                  const fleet::SigningKey& key, MeasuredAudit measured) {
  Audit& audit = measured.audit;
  JudgeWindow(audit.evidence.terms, panel, plan.window.timing, audit.evidence.windows[0]);
  MarkFalseProofs(measured.provers, measured.cards, audit);
  CheckMemory(plan.memory, plan.window.timing.interrupted, audit);
  for (size_t i = 0; i < audit.hosts.size(); ++i) {
    Host& host = audit.hosts[i];
    const JudgedHost judged = JudgeHost(audit, i);
    host.finding = judged.finding;
    for (size_t c = 0; c < host.cards.size(); ++c)
      host.cards[c].finding = judged.cards.cards[c].finding;
  }
  SP_RETURN_IF_ERROR(SignWithExtracts(key, audit));
  return std::move(audit);
}

absl::StatusOr<Audit> RunAudit(const AuditPlan& plan, const fleet::Fleet& fleet,
                               const fleet::SigningKey& key) {
  SP_ASSIGN_OR_RETURN(MeasuredAudit measured, MeasureAudit(plan, fleet, key));
  return SettleAudit(plan, fleet.panel, key, std::move(measured));
}

}  // namespace spherepow::audit
