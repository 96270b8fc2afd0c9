// Has provers load a model before the window, and gives them nothing to work ahead on.
#pragma once

#include <vector>

#include "fleet/gather.h"

namespace spherepow::fleet {

// How one participant's warm-up went.
struct WarmUpResult {
  double said_rate = 0;            // The nonces a second that its provers say that they do, or 0.
  absl::Duration time = {};        // How long its slowest prover took to get ready, or was tried.
  bool late = false;               // Whether a prover answered, but was not ready in time.
  absl::Duration round_trip = {};  // The time that its farthest prover needs to answer a call.
  std::vector<ProverStatus> said = {};  // What each of its provers last said of itself.
};

// Has each prover load the model of the window's block hash, and search under a key that does not
// count until all its devices have done a batch. The prover then keeps the model and waits. Returns
// when all are ready or timing.warm_up has passed. After an interruption the provers are stopped.
//
// The provers learn the block hash early, so the window's keys must be secrets.
std::vector<WarmUpResult> WarmUp(const Terms& terms, Window window, const Fleet& fleet,
                                 const Timing& timing);

// Has the provers search under a key that does not count, until `done` returns true. A burn-in uses
// this so that the cards stay under load while they wait for the verifier.
void KeepBusy(const Terms& terms, const std::string& block_hash, const Fleet& fleet, Timing timing,
              CancelCheck done);

}  // namespace spherepow::fleet
