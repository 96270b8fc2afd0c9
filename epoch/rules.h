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
// Usually the threshold adapts, so that the next epoch should have record.wanted_proofs proofs. But
// the threshold stays unchanged if the true count of proofs is unknown. The count is unknown if a
// participant is unverified, a prover was down, or the window was paused or cut short.
//
// There are two exceptions, in which the threshold moves although the count is unknown. First, the
// threshold is lowered if the proofs that did arrive are already too many. Second, when a prover is
// down while others work undisturbed, the threshold stays for one epoch only, and then adapts.
// Otherwise one absent prover could freeze the threshold for ever.
absl::StatusOr<double> NextTargetAfter(const Record& record, const Epoch& epoch,
                                       const Epoch* before);

// CheckRecord checks the signatures, and that everything in the record follows from its proofs,
// seeds and votes. If something does not, it returns DataLoss and names the first such thing.
absl::Status CheckRecord(const Record& record, const fleet::PublicKey& signer);

}  // namespace spherepow::epoch
