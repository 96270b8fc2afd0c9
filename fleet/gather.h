// These functions start all provers of a window, gather their proofs, and stop them.
#pragma once

#include <span>
#include <vector>

#include "fleet/session.h"

namespace spherepow::fleet {

// Assign returns one Assignment for each of the fleet's provers, in order. An Assignment says what
// a prover is asked to do. GatherProofs later adds what the prover did. A participant's nonces are
// divided among its provers. Together, those provers may deliver at most `max_proofs` proofs.
std::vector<Assignment> Assign(const Terms& terms, const Window& window, const Fleet& fleet,
                               int64_t max_proofs);

// GatherProofs runs the window, fills in the assignments, and returns how long the window was open.
// If a prover fails, GatherProofs notes that in the prover's assignment, and carries on. If the
// user interrupts, the window closes early.
absl::Duration GatherProofs(std::span<Assignment> assignments, Schedule& schedule,
                            const Timing& timing);

}  // namespace spherepow::fleet
