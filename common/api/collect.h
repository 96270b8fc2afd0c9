// CollectProofs runs one round on a prover and gathers the round's proofs. It carries on if the
// prover restarts or the connection is lost.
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
  // How long the round searches before it is stopped. If `duration` is not set, the round runs
  // until it has tried all the nonces that the request asks for. The prover is told the duration
  // too. So even if this process dies, the prover stops by itself a little after the duration ends.
  std::optional<absl::Duration> duration = {};
  // How long to keep trying a prover that is unavailable. `connect_patience` applies until the
  // prover has answered once. `reconnect_patience` applies after that.
  absl::Duration connect_patience = absl::Seconds(3);
  absl::Duration reconnect_patience = absl::Seconds(60);
  // The round is stopped early once `interrupted` returns true.
  CancelCheck interrupted = {};
  std::function<void(const RoundStatus&)> on_progress = {};
  // This callback is told why the prover is unavailable, once for each outage.
  std::function<void(const absl::Status&)> on_outage = {};
  const Clock* clock = &RealClock();
};

struct Collection {
  absl::Status status;  // After an error, the other members hold what had arrived by then.
  // The request's `split` says which nonces to check. `proofs` has the proofs among those nonces,
  // sorted by nonce and without repeats.
  std::vector<Proof> proofs;
  int64_t checked = 0;  // How many nonces of that split the prover has checked.
  double nonces_per_second = 0;
  std::string arithmetic;
  NodeNonces node;
};

// CollectProofs leaves the round stopped when it returns, unless another client has taken the round
// over. If the prover has worked on this round before the call, the round resumes where it was, and
// the result includes the earlier work.
Collection CollectProofs(ProverApi& prover, const StartRequest& request,
                         const CollectOptions& options);

}  // namespace spherepow
