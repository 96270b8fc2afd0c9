// These functions run an audit's proof of memory. First the provers make their data sets. Then they
// all send their chains in one window. Last, the chains are checked (see evidence.h).
#pragma once

#include <functional>
#include <string>

#include "absl/status/statusor.h"
#include "audit/record.h"
#include "common/memory/checker.h"
#include "fleet/fleet.h"
#include "fleet/timing.h"

namespace spherepow::audit {

using ChainChecker = std::function<absl::StatusOr<memory::ChainFinding>(
    const memory::Plan&, const memory::Transcript&, const memory::CheckOptions&)>;

struct MemoryPlan {
  bool wanted = true;
  int threads = 0;  // How many threads check the chains. 0 means one for each usable core.
  ChainChecker check = memory::CheckChain;
  std::function<void(const std::string&)> progress = [](const std::string&) {};
};

// CardsOfProver says which of a host's cards belong to one prover. They are `count` consecutive
// elements of Host::cards, starting at index `first_card`.
struct CardsOfProver {
  const fleet::Link* link;
  int64_t host;
  int64_t first_card;
  int64_t count;
};

// IsAskedForMemory returns whether the proof of memory includes this device. A GPU is always
// included. A CPU is included only if the claim spells out a memory size, as in
// "2x(1300TOPS,80GB,2500GB/s)". A card's name, such as "H100", is not enough.
bool IsAskedForMemory(const Claim& claim, const ReportedDevice& device);

// GatherMemory collects the provers' chains. It fills in all of audit.memory except the verdicts.
// If a prover reports that a device has failed a check, GatherMemory also marks that device as
// faulty in the audit.
//
// The audit must already have its cards, its evidence and memory.seconds. A prover's fault is part
// of the result, and is never an error.
absl::Status GatherMemory(const MemoryPlan& plan, std::span<const CardsOfProver> provers,
                          const fleet::Timing& timing, Audit& audit);

// CheckMemory recomputes a sample of each chain's proofs, and gives each chain its verdict. It
// calls no prover.
void CheckMemory(const MemoryPlan& plan, const CancelCheck& interrupted, Audit& audit);

// CheckSample checks one chain. It recomputes the first `sample_size` proofs of each card's sample.
// It then sets the chain's verdict, and the false_link and false_nonce of each data set.
absl::Status CheckSample(const MemoryPlan& plan, const Audit& audit, int64_t sample_size,
                         const CancelCheck& cancelled, Chain& chain);

}  // namespace spherepow::audit
