// Runs one window on a fleet: commits to the seeds, gathers the proofs, and has them judged.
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
  int64_t max_proofs = kMaxProofs;  // How many proofs are taken from one participant.
  Timing timing = {};
  std::vector<int64_t> own_max_proofs = {};  // If not empty, each participant's max_proofs.
  bool recheck = false;  // Whether the provers are to compute each proof twice before they send it.
};

// What has just become final in a window, and may be published.
enum class Milestone {
  kCommitted,  // The block hash and the commitments. No prover has been given its round.
  kClosed,     // The digests. No seed has been revealed.
};

// The terms that a record states for windows of this plan.
Terms TermsOf(const WindowPlan& plan, const Fleet& fleet);

// A block hash that nobody can predict. Under `sealed` it also closes the leak (docs/security.md).
absl::StatusOr<std::string> FreshBlockHash(const WindowPlan& plan);

// Fills in a window that has its block hash and height, and each participant's key, r_target and
// count. Returns each prover's assignment, in the fleet's order and without its proofs. The fleet
// needs a verifier. A prover's or a verifier's fault is noted in the window, and is never an error.
//
// An interruption before the window is Cancelled. One in the window cuts it short, and what came
// until then is judged. One in the ballot leaves the rest unverified.
//
// The work is done on the caller's thread, at a cost for each prover that does not depend on their
// number.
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
