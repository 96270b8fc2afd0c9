// Runs an audit: a warm-up, the window of the forward pass, and the proof of memory
// (docs/audit.md).
#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "audit/memory/window.h"
#include "audit/record.h"
#include "fleet/window.h"

namespace spherepow::audit {

// With so many proofs and a sample of 400, the interval's lower end is 1.6% under the estimate.
// Twice the proofs would make that 1.4%.
inline constexpr int64_t kWantedProofs = 30'000;
inline constexpr int64_t kDefaultSample = 400;

// With so many proofs, chance takes a card at its claim under a bar of 90% less than once in a
// million times. A host of many cards is asked for that many on each, up to 64 cards.
inline constexpr int64_t kWantedProofsOfCard = 7'500;
inline constexpr int64_t kMostWantedProofs = 64 * kWantedProofsOfCard;

// A claim under a key that we ignored would let any host pass, so an audit's file is read strictly.
inline constexpr fleet::ListingRules kListingRules = {
    .own_key = "claim", .needs_names = false, .strict = true};

struct AuditPlan {
  fleet::WindowPlan window = {.shape = {},
                              .sample_size = kDefaultSample,
                              .max_proofs = 4 * kWantedProofs,
                              .timing = {.window = absl::Seconds(20)}};
  double tolerance = 0.1;
  std::vector<Host> hosts = {};  // Their names and claims, in the fleet's order.
  bool standing = false;         // Whether it is one of the audits of --every.
  MemoryPlan memory = {};
  int64_t burn_in_windows = 0;  // See Audit.
};

// The listed participants, each with its own claim or else `otherwise`. InvalidArgument names the
// host of a bad claim.
absl::StatusOr<std::vector<Host>> HostsOf(const fleet::Listing& listing, const Claim& otherwise);

// How many proofs a host should find in the window. `said_cards` is how many devices it lists.
int64_t WantedProofs(const Claim& claim, int64_t said_cards);

// How many proofs are taken from a host: the plan's limit, scaled as its wanted proofs are.
int64_t MostProofs(const AuditPlan& plan, const Claim& claim, int64_t said_cards);

// The threshold at which a host should find its wanted proofs in the window. It follows the claim.
// `said_rate`, the nonces a second that the host reports, stands in for a missing claim, and may
// raise a claim up to eightfold. A false rate only widens the host's own interval. If each
// proof is `rechecked`, fewer proofs are asked of a slow card, since each costs a second nonce.
absl::StatusOr<double> TargetFor(const fleet::Terms& terms, const Claim& claim, double said_rate,
                                 int64_t said_cards, bool rechecked = false);

// Returns the signed audit. The fleet needs a verifier. A host's or a verifier's fault is part of
// the result, and never an error. An interruption is as in fleet::RunWindow.
absl::StatusOr<Audit> RunAudit(const AuditPlan& plan, const fleet::Fleet& fleet,
                               const fleet::SigningKey& key);

// An audit that has all its proofs, none of which is verified yet.
struct MeasuredAudit {
  Audit audit;
  std::vector<fleet::Assignment> provers;
  std::vector<CardsOfProver> cards;  // One for each of `provers`.
};

// MeasureAudit and SettleAudit are the two halves of RunAudit. SettleAudit verifies, judges and
// signs. It calls no prover, so it can run on another thread while the next audit is measured.
absl::StatusOr<MeasuredAudit> MeasureAudit(const AuditPlan& plan, const fleet::Fleet& fleet,
                                           const fleet::SigningKey& key);
absl::StatusOr<Audit> SettleAudit(const AuditPlan& plan, const fleet::Panel& panel,
                                  const fleet::SigningKey& key, MeasuredAudit measured);

}  // namespace spherepow::audit
