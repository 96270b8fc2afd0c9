// In a proof of memory (docs/memory.md), a GPU with faulty memory gives false proofs, and would
// look like a cheat. So the prover rechecks its own proofs, and reports such a fault itself.
#pragma once

#include <cstdint>
#include <deque>

#include "absl/status/status.h"
#include "common/base/cancellation.h"
#include "common/memory/walker.h"

namespace spherepow::memory {

// RecheckProofs has the device compute `proofs` again, from the last to the first. The device
// generates the data that it needs instead of reading its memory. `data_key` and `items` must be
// the values with which `data` was made. If the device finds a proof false, the CPU computes that
// proof too. RecheckProofs returns DataLoss if the CPU confirms that the proof is false.
//
// The first few proofs are always checked. After that, RecheckProofs calls `enough` between
// batches, and stops early when `enough` returns true.
absl::Status RecheckProofs(DataSet& data, const Key& data_key, int64_t items,
                           const std::deque<KeyedProof>& proofs, const CancelCheck& enough);

}  // namespace spherepow::memory
