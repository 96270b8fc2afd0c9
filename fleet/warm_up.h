// The warm-up makes provers load a model before the window opens. Work that is done during the
// warm-up does not count.
#pragma once

#include <vector>

#include "fleet/gather.h"

namespace spherepow::fleet {

// A WarmUpResult says how one participant's warm-up went.
struct WarmUpResult {
  double said_rate = 0;      // The total rate that its provers report, in nonces a second, or 0.
  absl::Duration time = {};  // How long we waited for its slowest prover.
  bool late = false;         // Whether a prover answered, but was not ready in time.
  absl::Duration round_trip = {};  // The longest that any of its provers needs to answer a call.
  std::vector<ProverStatus> said = {};  // What each of its provers last said of itself.
};

// WarmUp makes each prover load the model of the window's block hash. The prover searches with a
// dummy public key until each of its devices has done a batch. The prover then keeps the model and
// waits. WarmUp returns when all provers are ready, or when timing.warm_up has passed. If the user
// interrupts, WarmUp stops the provers.
//
// The warm-up tells the provers the block hash. A prover that also knew its real public key could
// begin the real work early. So the real public keys must stay secret until the window opens.
std::vector<WarmUpResult> WarmUp(const Terms& terms, Window window, const Fleet& fleet,
                                 const Timing& timing);

// KeepBusy makes the provers search with a dummy public key, until `done` returns true. A burn-in
// uses this to keep the cards under load while it waits for the verifier.
// It returns the faults that each prover reported meanwhile, or an empty list if it did no work.
std::vector<Faults> KeepBusy(const Terms& terms, const std::string& block_hash, const Fleet& fleet,
                             Timing timing, CancelCheck done);

}  // namespace spherepow::fleet
