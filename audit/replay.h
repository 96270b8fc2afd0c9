// Checks that an audit could have written a record (docs/audit.md).
#pragma once

#include "absl/status/status.h"
#include "audit/memory/window.h"
#include "audit/record.h"
#include "fleet/signature.h"

namespace spherepow::audit {

// Checks the signatures, the evidence, and that each finding follows from the evidence and the
// claim. DataLoss names the first thing that is false. fleet::CheckVerdicts and CheckWalks
// recompute the samples.
absl::Status CheckAudit(const Audit& audit, const fleet::PublicKey& signer);

// Repeats the sampled walks of an audit that passes CheckAudit, and at most `sample_size` of a card
// whose chain was honest. The error is DataLoss if a verdict is false, and else Unavailable.
absl::Status CheckWalks(const Audit& audit, const MemoryPlan& plan, int64_t sample_size);

}  // namespace spherepow::audit
