// A prover's check of its own proofs, which tells a card with bad memory from a cheat.
#pragma once

#include <cstdint>
#include <deque>

#include "absl/status/status.h"
#include "common/base/cancellation.h"
#include "common/memory/walker.h"

namespace spherepow::memory {

// RecheckProofs has the device walk `proofs` again, the newest first, without reading its data set.
// `data_key` and `items` are those of `data`. The result is DataLoss if a proof is false, and the
// host's processor has confirmed that.
//
// It checks the first few proofs in any case. After that it asks `enough` now and then, and leaves
// the rest unchecked when that returns true.
absl::Status RecheckProofs(DataSet& data, const Key& data_key, int64_t items,
                           const std::deque<KeyedProof>& proofs, const CancelCheck& enough);

}  // namespace spherepow::memory
