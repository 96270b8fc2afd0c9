// The checker decides how much memory and bandwidth a proof of memory shows for each card
// (docs/memory.md §7 and §8).
//
// A card (a GPU or a CPU) does walks, which are series of random reads from a data set in its
// memory. A walk whose result is small enough is a proof. The cards work together through a chain
// of short steps, called links, and a transcript lists their proofs in each link. A link is counted
// only if every card found enough proofs in that link.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/base/cancellation.h"
#include "common/memory/cpu/cpu_walker.h"
#include "common/memory/plan.h"

namespace spherepow::memory {

// A chain's whole time, divided by the number of counted links, must not exceed this limit. A
// slower chain proves no memory, because it would give a cheat time to swap data sets in and out.
inline constexpr double kLongestLinkSeconds = 0.040;

// A walk makes kSteps reads, but its first read earns no credit. A cheat knows the first reads of
// all walks in advance, and could sort them to make them cheaper.
inline constexpr double kCreditedBytes = (kSteps - 1) * kItemBytes;

inline double ChanceOfProof(const CardPlan& card) {
  return static_cast<double>(card.threshold()) * 0x1p-64;
}

struct CheckOptions {
  // `seconds` is the chain's time on the checker's clock. The time begins when the checker sends
  // the chain's seed, and ends when the checker receives the last link.
  double seconds = 0;
  int64_t sample_size = 200;  // The checker recomputes this many proofs of each card.
  // `sample_seed` chooses those proofs. Keep the seed secret until the last link has arrived.
  std::string sample_seed;
  int threads = 0;  // 0 means one thread for each usable core.
  const Path* path = UsablePaths().front();
  CancelCheck cancelled = {};
};

struct InvalidProof {
  int64_t link = 0;
  uint64_t nonce = 0;
};

struct CardFinding {
  int64_t memory_bytes = 0;      // This is the size of the card's data set.
  int64_t memory_bytes_low = 0;  // At least this much of the data set was on the card.
  // `bandwidth` is the estimate, and `bandwidth_low` is a lower bound, both in bytes a second. The
  // chance that the bound is above the true bandwidth is at most 1 in 40.
  double bandwidth = 0;
  double bandwidth_low = 0;
  int64_t proofs = 0;       // The card found this many proofs in the counted links.
  int64_t short_links = 0;  // The card found too few proofs in this many links.
  // `holds_up` is true if this card made the other cards wait, or often found too few proofs. The
  // other cards' figures are then too low.
  bool holds_up = false;
  std::optional<InvalidProof> invalid = {};  // This is the first false proof in the sample, if any.
};

struct ChainFinding {
  std::vector<CardFinding> cards;
  int64_t counted_links = 0;
  // `honest` is true if every sampled proof was valid. If `honest` is false, every card's
  // bandwidths and memory_bytes_low are 0.
  bool honest = false;
  // `proves_memory` is true if the chain is honest and its links were fast enough (see
  // kLongestLinkSeconds).
  bool proves_memory = false;
};

// CheckChain repeats a sample of the proofs, and returns what the transcript proves. A false proof
// is reported in the finding, and is not an error. The error is InvalidArgument if the plan, the
// options or the transcript is malformed, and Internal if this machine itself computes wrongly.
absl::StatusOr<ChainFinding> CheckChain(const Plan& plan, const Transcript& transcript,
                                        const CheckOptions& options);

// ValidateLinks is the part of CheckChain that checks that the links are well formed. `plan` must
// be valid.
absl::Status ValidateLinks(const Plan& plan, std::span<const Link> links);

// WeighChain is the part of CheckChain that computes the figures. It assumes that the links are
// well formed and that every proof is true.
ChainFinding WeighChain(const Plan& plan, std::span<const Link> links,
                        std::span<const double> busy_seconds, double seconds, int64_t sample_size);

// LeastWalks returns a lower bound on the number of walks that a card did, given that it found
// `proofs` proofs in a chain of `links` links.
double LeastWalks(const CardPlan& card, int64_t links, int64_t proofs, int64_t sample_size);

// LeastBytesOnCard returns how many bytes of the data set must have been in the card's own memory
// for the card to reach `bandwidth_low`.
int64_t LeastBytesOnCard(int64_t data_set_bytes, double bandwidth_low);

}  // namespace spherepow::memory
