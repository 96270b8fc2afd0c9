// These functions list each host's cards. They use the reports and the proofs that the host's
// provers sent in a window.
#pragma once

#include <span>
#include <vector>

#include "audit/memory/window.h"
#include "audit/record.h"
#include "fleet/session.h"
#include "fleet/warm_up.h"

namespace spherepow::audit {

// TakeInventory fills in each host's devices and cards, but not the cards' findings. It returns
// which cards belong to each prover. The audit must already have its evidence.
std::vector<CardsOfProver> TakeInventory(std::span<const fleet::Assignment> provers,
                                         std::span<const fleet::WarmUpResult> warm_ups,
                                         Audit& audit);

// MarkFaults adds faults that the provers reported after the window. `parts` is what TakeInventory
// returned, and `faults` lists the provers in the same order.
void MarkFaults(std::span<const fleet::Faults> faults, std::span<const CardsOfProver> parts,
                Audit& audit);

// MarkFalseProofs marks the card that sent each host's first false proof. The audit must already
// have the verifiers' votes. `parts` is what TakeInventory returned for `provers`.
void MarkFalseProofs(std::span<const fleet::Assignment> provers,
                     std::span<const CardsOfProver> parts, Audit& audit);

}  // namespace spherepow::audit
