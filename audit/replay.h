// The checks that a replay makes on an audit's record (docs/audit.md).
#pragma once

#include "absl/status/status.h"
#include "audit/memory/window.h"
#include "audit/record.h"
#include "fleet/signature.h"

namespace spherepow::audit {

// CheckAudit checks the signatures and the evidence. It also checks that each finding follows from
// the evidence and the claim. If a check fails, it returns DataLoss and names the first thing that
// is false. It recomputes no proofs: fleet::CheckVerdicts and CheckWalks do that.
absl::Status CheckAudit(const Audit& audit, const fleet::PublicKey& signer);

// CheckWalks recomputes the sampled proofs of memory, in an audit that passes CheckAudit. For a
// chain that was judged honest, it recomputes at most `sample_size` proofs of each card. For a
// chain that was judged a fraud, it recomputes the whole sample. It returns DataLoss if a recorded
// verdict is false, and Unavailable for any other failure.
absl::Status CheckWalks(const Audit& audit, const MemoryPlan& plan, int64_t sample_size);

}  // namespace spherepow::audit
