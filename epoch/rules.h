// How one epoch follows from another (docs/epoch.md). A run decides by these rules and a replay
// checks by them, so their results are part of the record's format.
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
// Usually the threshold follows the adaptive rule. It stays as it is when the true count of proofs
// is unknown: when a participant is unverified, a prover was down, or the window was paused or cut
// short.
//
// In two such cases the threshold moves all the same. First, it is lowered if the proofs that did
// arrive are already too many. Second, when a prover is down while others work undisturbed, the
// threshold stays for one epoch only, and then adapts. Otherwise one absent prover could freeze it
// for ever.
absl::StatusOr<double> NextTargetAfter(const Record& record, const Epoch& epoch,
                                       const Epoch* before);

// CheckRecord checks the signatures, and that everything in the record follows from its proofs,
// seeds and votes. If something does not, it returns DataLoss and names the first such thing.
absl::Status CheckRecord(const Record& record, const fleet::PublicKey& signer);

}  // namespace spherepow::epoch
