// These functions run one window on a fleet. First they choose the secret seeds that will draw the
// samples, and sign a hash of each seed (its commitment). Then they gather the proofs. Finally they
// have the samples verified.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "fleet/evidence.h"
#include "fleet/fleet.h"
#include "fleet/gather.h"
#include "fleet/signature.h"

namespace spherepow::fleet {

struct WindowPlan {
  Shape shape;
  Profile profile = Profile::kSealed;
  int64_t sample_size = kDefaultSampleSize;
  int64_t max_proofs = kMaxProofs;  // The most proofs that we accept from one participant.
  Timing timing = {};
  // If `own_max_proofs` is not empty, it has one limit for each participant. These limits replace
  // max_proofs.
  std::vector<int64_t> own_max_proofs = {};
  bool recheck = false;  // Whether the provers are to compute each proof twice before they send it.
};

// A Milestone says which part of a window has just become final, and may be published.
enum class Milestone {
  kCommitted,  // The block hash and the commitments are final. No prover has its round yet.
  kClosed,     // The digests of the proofs are final. No seed has been revealed yet.
};

// TermsOf returns the plan's settings in the form in which a record stores them.
Terms TermsOf(const WindowPlan& plan, const Fleet& fleet);

// FreshBlockHash returns a block hash that nobody can predict. Under the profile `sealed`, it picks
// a hash for which ClosesTheLeak is true. ("The leak" is a way to cheat, which docs/security.md
// describes.)
absl::StatusOr<std::string> FreshBlockHash(const WindowPlan& plan);

// RunWindow runs a window and fills in `window`. The caller must first set the block hash and
// height, and each entry's public_key, r_target and count. The fleet must have a verifier.
// RunWindow returns one Assignment for each prover, in the fleet's order. An Assignment says what
// the prover was asked to do and what it did, but the proofs themselves are only in `window`. If a
// prover or a verifier fails, RunWindow notes that in `window`, and carries on.
//
// An interruption before the window opens gives Cancelled. An interruption during the window closes
// it early, and the proofs so far are judged. An interruption during the vote leaves the remaining
// samples unverified.
//
// RunWindow works on the caller's thread. The work that it does grows only in proportion to the
// number of provers.
absl::StatusOr<std::vector<Assignment>> RunWindow(
    const WindowPlan& plan, const Fleet& fleet, const SigningKey& key, Window& window,
    const std::function<void(Milestone)>& publish = {});

// GatherWindow and JudgeWindow are the two halves of RunWindow. JudgeWindow calls only the
// verifiers, so it can run on another thread while the provers work on the next window.
absl::StatusOr<std::vector<Assignment>> GatherWindow(
    const WindowPlan& plan, const Fleet& fleet, const SigningKey& key, Window& window,
    const std::function<void(Milestone)>& publish = {});
void JudgeWindow(const Terms& terms, const Panel& panel, const Timing& timing, Window& window);

}  // namespace spherepow::fleet
