// The prover and the checker of a proof of memory share these rules (docs/memory.md §5 and §6).
//
// A card (a GPU or a CPU) does walks, which are series of random reads from a data set in its
// memory. Each walk has a number, its nonce, and a 64-bit result, its digest. A walk with a small
// digest is a proof. The cards work together through a chain of short steps, called links. A card's
// quota is the number of walks that it does in each link.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "common/memory/walk.h"
#include "common/protocol/sha256.h"

namespace spherepow::memory {

inline constexpr double kLinkSeconds = 0.020;  // A link should take about this long.
// A card finds kExpectedProofs proofs in a link on average. The checker gives no credit for a link
// in which any card finds fewer than kLeastProofs proofs. kLeastProofs is two thirds of the
// average.
inline constexpr int64_t kExpectedProofs = 128;
inline constexpr int64_t kLeastProofs = 86;
static_assert(3 * kLeastProofs >= 2 * kExpectedProofs &&
              3 * (kLeastProofs - 1) < 2 * kExpectedProofs);

inline constexpr int64_t kLeastQuota = 2 * kExpectedProofs;
inline constexpr int64_t kMostCards = 256;
inline constexpr int64_t kMostLinks = 30'000;

struct CardPlan {
  int64_t items = 0;  // The card's data set has this many items of kItemBytes each.
  int64_t quota = 0;  // The card does this many walks in each link.

  // A walk is a proof if its digest is below the threshold.
  uint64_t threshold() const { return kExpectedProofs * (UINT64_MAX / quota); }
};

// A Plan is the work that the checker asks of one prover. The prover must not learn `chain_seed`
// until it has made its data sets.
struct Plan {
  Digest data_seed = {};
  Digest chain_seed = {};
  int64_t links = 0;
  std::vector<CardPlan> cards;
};

// A Link has one list of proofs for each card. Each list is sorted by nonce.
using Link = std::vector<std::vector<WalkProof>>;

// A Transcript is the prover's answer to a plan.
struct Transcript {
  std::vector<Link> links;
  // `busy_seconds` says how long each card walked. The prover reports it, and it is not proven.
  std::vector<double> busy_seconds = {};
};

// ValidatePlan returns InvalidArgument, with the field's name, if a field is out of range.
absl::Status ValidatePlan(const Plan& plan);

// QuotaFor returns the quota for a card that reads `bandwidth` bytes a second. The result is always
// within the valid range.
int64_t QuotaFor(double bandwidth);

// DataKey returns the key from which a card's data set is generated.
Key DataKey(const Digest& data_seed, int64_t card);
// Each link has a key that seeds its walks. FirstKey returns the first link's key. NextKey takes
// one link's key and proofs, and returns the key of the following link.
Key FirstKey(const Plan& plan);
Key NextKey(const Key& key, const Link& link);

}  // namespace spherepow::memory
