// A check, made before a window, that the verifiers are fast enough to give their verdicts in time.
#pragma once

#include <string>
#include <vector>

#include "fleet/fleet.h"
#include "fleet/timing.h"

namespace spherepow::fleet {

// FindSlowVerifiers returns a warning, with advice, for each verifier that is too slow to check
// `proofs` proofs within timing.verify_timeout. To find out, it gives each verifier a short trial.
// For example, the verifier must check 1% as many proofs in 1% of the timeout. There is no trial if
// the work is so small that even the slowest machine would finish in time.
std::vector<std::string> FindSlowVerifiers(double proofs, const Terms& terms, const Panel& panel,
                                           const Timing& timing);

}  // namespace spherepow::fleet
