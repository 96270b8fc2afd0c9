// These functions run an audit (docs/audit.md). An audit has three steps: a warm-up, a timed window
// in which the hosts run the model, and the proof of memory.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "audit/memory/window.h"
#include "audit/record.h"
#include "fleet/window.h"

namespace spherepow::audit {

// A host is asked to find about this many proofs in the window. With a sample of 400, the lower end
// of the rate's 95% interval is then 1.6% under the estimated rate. More proofs would help little:
// twice as many would narrow that gap only to 1.4%.
inline constexpr int64_t kWantedProofs = 30'000;
inline constexpr int64_t kDefaultSample = 400;

// A host with many cards is asked for more: this many proofs for each card, up to a total of
// kMostWantedProofs. Suppose that a card runs exactly at its claimed rate and must prove 90% of it.
// With this many proofs, the chance that bad luck keeps the card from proving 90% is less than one
// in a million.
inline constexpr int64_t kWantedProofsOfCard = 7'500;
inline constexpr int64_t kMostWantedProofs = 64 * kWantedProofsOfCard;

// An audit reads its fleet file strictly. If a misspelt "claim" key were ignored, the host would
// have no claim to meet, and would pass.
inline constexpr fleet::ListingRules kListingRules = {
    .own_key = "claim", .needs_names = false, .strict = true};

struct AuditPlan {
  fleet::WindowPlan window = {.shape = {},
                              .sample_size = kDefaultSample,
                              .max_proofs = 4 * kWantedProofs,
                              .timing = {.window = absl::Seconds(20)}};
  double tolerance = 0.1;        // The share of its claim that a host may fall short by.
  std::vector<Host> hosts = {};  // The hosts' names and claims, in the fleet's order.
  bool standing = false;         // Whether this audit is one of the audits of --every.
  MemoryPlan memory = {};
  int64_t burn_in_windows = 0;  // See Audit::burn_in_windows.
};

// HostsOf returns one host for each listed participant. A participant without a claim of its own
// gets the claim `otherwise`. A bad claim gives InvalidArgument, which names the host.
absl::StatusOr<std::vector<Host>> HostsOf(const fleet::Listing& listing, const Claim& otherwise);

// WantedProofs returns how many proofs a host should find in the window. `said_cards` is how many
// devices the host lists.
int64_t WantedProofs(const Claim& claim, int64_t said_cards);

// MostProofs returns the most proofs that we accept from a host. That is the plan's max_proofs,
// scaled up for a host that is asked for more than kWantedProofs.
int64_t MostProofs(const AuditPlan& plan, const Claim& claim, int64_t said_cards);

// TargetFor returns the threshold (r_target) at which a host should find its wanted proofs in the
// window. To choose the threshold, it must assume a rate for the host. Usually that is the claimed
// rate.
//
// `said_rate` is the rate that the host reports, in nonces a second. If `said_rate` is above the
// claimed rate, it is assumed instead, up to eight times the claimed rate. If the host has no
// claim, `said_rate` is always assumed. A host gains nothing by lying: its measured rate only
// becomes less precise.
//
// `rechecked` means that the host computes each proof twice. A slow host is then asked for fewer
// proofs, so that the repeated work takes only a small part of its time.
absl::StatusOr<double> TargetFor(const fleet::Terms& terms, const Claim& claim, double said_rate,
                                 int64_t said_cards, bool rechecked = false);

// RunAudit runs one audit and returns it, signed. The fleet must have a verifier. A fault of a host
// or of a verifier is part of the result, and is never an error. An interruption is handled as
// fleet::RunWindow describes.
absl::StatusOr<Audit> RunAudit(const AuditPlan& plan, const fleet::Fleet& fleet,
                               const fleet::SigningKey& key);

// A MeasuredAudit is an audit whose proofs have all arrived, but have not been verified yet.
struct MeasuredAudit {
  Audit audit;
  std::vector<fleet::Assignment> provers;
  std::vector<CardsOfProver> cards;  // `cards` has one element for each of `provers`.
};

// MeasureAudit and SettleAudit are the two halves of RunAudit. SettleAudit verifies, judges and
// signs. It calls no prover, so it can run on another thread while the next audit is measured.
// `panel` holds the verifiers that SettleAudit uses.
absl::StatusOr<MeasuredAudit> MeasureAudit(const AuditPlan& plan, const fleet::Fleet& fleet,
                                           const fleet::SigningKey& key);
absl::StatusOr<Audit> SettleAudit(const AuditPlan& plan, const fleet::Panel& panel,
                                  const fleet::SigningKey& key, MeasuredAudit measured);

}  // namespace spherepow::audit
