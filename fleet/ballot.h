// The ballot collects the verifiers' votes on every participant's sample.
#pragma once

#include <span>
#include <vector>

#include "fleet/fleet.h"
#include "fleet/timing.h"

namespace spherepow::fleet {

// CollectVotes sends each request to every verifier of `panel`, and returns
// votes[request][verifier]. CollectVotes stops waiting for a verifier once that verifier's vote
// cannot change the majority. If a verifier fails, its vote is kUnverified, and CollectVotes
// carries on.
std::vector<std::vector<Vote>> CollectVotes(std::span<const VerifyRequest> requests,
                                            const Panel& panel, const Timing& timing);

}  // namespace spherepow::fleet
