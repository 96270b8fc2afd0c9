// How one epoch follows from another (docs/epoch.md). A run and a replay both apply these rules, so
// changing a rule changes the record's format.
#pragma once

#include <cstdint>

#include "absl/status/statusor.h"
#include "epoch/record.h"
#include "fleet/signature.h"

namespace spherepow::epoch {

int64_t TotalWeight(const Epoch& epoch);

// NextTargetAfter returns the threshold for the epoch after `epoch`. `before` is the epoch before
// `epoch`, or null if there is none.
//
// The threshold adapts, so that the next epoch should have record.wanted_proofs proofs. Adapting
// needs the true count of proofs in `epoch`. That count is unknown if a participant is unverified,
// a prover was down, or the window was paused or cut short.
//
// With an unknown count, the threshold stays unchanged, except in two cases:
// - The proofs that did arrive are already too many. The threshold is then lowered.
// - Provers were down in both `before` and `epoch`, but some participant worked undisturbed in
//   `epoch`. The threshold then adapts, so that one absent prover cannot freeze it for ever.
absl::StatusOr<double> NextTargetAfter(const Record& record, const Epoch& epoch,
                                       const Epoch* before);

// CheckRecord checks the signatures. It also checks that everything in the record follows from the
// record's proofs, seeds and votes. The first check that fails gives DataLoss, which says what is
// wrong.
absl::Status CheckRecord(const Record& record, const fleet::PublicKey& signer);

}  // namespace spherepow::epoch
