// The checks that a replay makes on a burn-in's record (docs/burn-in.md).
#pragma once

#include "absl/status/status.h"
#include "audit/burn_in/record.h"

namespace spherepow::audit {

// CheckBurnIn checks the signature, runs CheckAudit on each kept window, and checks that each
// host's result follows from its windows. If a check fails, it returns DataLoss and names the first
// thing that is false.
//
// CheckBurnIn recomputes no proofs. The caller does that for the kept windows, as for a single
// audit. The other windows have no proofs, so their figures must be taken on trust from the signer.
absl::Status CheckBurnIn(const BurnIn& burn_in, const fleet::PublicKey& signer);

}  // namespace spherepow::audit
