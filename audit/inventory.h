// Lists each host's cards from what its provers said and sent in a window.
#pragma once

#include <span>
#include <vector>

#include "audit/memory/window.h"
#include "audit/record.h"
#include "fleet/session.h"
#include "fleet/warm_up.h"

namespace spherepow::audit {

// Fills in each host's devices and cards, without their findings, and returns each prover's part of
// them. The audit needs its evidence.
std::vector<CardsOfProver> TakeInventory(std::span<const fleet::Assignment> provers,
                                         std::span<const fleet::WarmUpResult> warm_ups,
                                         Audit& audit);

// Marks the card that sent each host's first false proof. The audit needs its votes, and `parts` is
// what TakeInventory returned for `provers`.
void MarkFalseProofs(std::span<const fleet::Assignment> provers,
                     std::span<const CardsOfProver> parts, Audit& audit);

}  // namespace spherepow::audit
