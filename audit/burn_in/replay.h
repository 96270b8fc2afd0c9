// Checks that a burn-in could have written a record (docs/burn-in.md).
#pragma once

#include "absl/status/status.h"
#include "audit/burn_in/record.h"

namespace spherepow::audit {

// Checks the signature, each kept window by CheckAudit, and that each host's result follows from
// its windows. DataLoss names the first thing that is false. The caller recomputes the samples of
// the kept windows, as it does an audit's. The figures of the other windows are the signer's word.
absl::Status CheckBurnIn(const BurnIn& burn_in, const fleet::PublicKey& signer);

}  // namespace spherepow::audit
