// Runs an audit's proof of memory: the data sets, one window for all chains, and their checks.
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
  int threads = 0;  // The threads that check walks, or 0 for one on each usable core.
  ChainChecker check = memory::CheckChain;
  std::function<void(const std::string&)> progress = [](const std::string&) {};
};

// A prover, whose devices are a host's cards from `first_card` on.
struct CardsOfProver {
  const fleet::Link* link;
  int64_t host;
  int64_t first_card;
  int64_t count;
};

// Whether an audit that proves memory asks this device. A GPU is always asked, and a CPU only if
// the claim describes a card with memory.
bool IsAskedForMemory(const Claim& claim, const ReportedDevice& device);

// Has the provers walk their chains, and fills in audit.memory but for the verdicts. A device that
// its prover then calls faulty is marked so. The audit needs its cards, its evidence and
// memory.seconds. A prover's fault is part of the result, and never an error.
absl::Status GatherMemory(const MemoryPlan& plan, std::span<const CardsOfProver> provers,
                          const fleet::Timing& timing, Audit& audit);

// Repeats a sample of each chain's walks, and gives each chain its verdict. No prover is called.
void CheckMemory(const MemoryPlan& plan, const CancelCheck& interrupted, Audit& audit);

// Repeats the first `sample_size` walks of each card's sample, and sets the chain's verdict and its
// data sets' false proofs.
absl::Status CheckSample(const MemoryPlan& plan, const Audit& audit, int64_t sample_size,
                         const CancelCheck& cancelled, Chain& chain);

}  // namespace spherepow::audit
