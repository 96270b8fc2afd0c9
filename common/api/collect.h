// CollectProofs runs one round on a prover and gathers its proofs, through restarts and lost
// connections.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "common/api/prover_api.h"
#include "common/base/clock.h"

namespace spherepow {

struct CollectOptions {
  // How long the round searches before it is stopped. If this is not set, the round runs until its
  // limit of nonces. The prover is told the duration too, so that it stops by itself a little later
  // if this process has died.
  std::optional<absl::Duration> duration = {};
  // How long to keep trying a prover that is unavailable. The first limit applies until the prover
  // has answered once, and the second after that.
  absl::Duration connect_patience = absl::Seconds(3);
  absl::Duration reconnect_patience = absl::Seconds(60);
  // The round is stopped early once this returns true.
  CancelCheck interrupted = {};
  std::function<void(const RoundStatus&)> on_progress = {};
  // This callback is told why the prover is unavailable, once for each outage.
  std::function<void(const absl::Status&)> on_outage = {};
  const Clock* clock = &RealClock();
};

struct Collection {
  absl::Status status;  // After an error, the other members hold what had arrived by then.
  // The proofs within the request's split, sorted by nonce and without repeats.
  std::vector<Proof> proofs;
  int64_t checked = 0;  // How many nonces of that split the prover has checked.
  double nonces_per_second = 0;
  std::string arithmetic;
  NodeNonces node;
};

// CollectProofs leaves the round stopped when it returns, unless another client has taken the round
// over. If the prover already has this round, the round resumes where it was, and its earlier work
// counts.
Collection CollectProofs(ProverApi& prover, const StartRequest& request,
                         const CollectOptions& options);

}  // namespace spherepow
