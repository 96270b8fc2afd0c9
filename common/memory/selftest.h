// The self-test shows whether a device computes the proof of memory correctly.
#pragma once

#include "absl/status/status.h"
#include "common/memory/walker.h"

namespace spherepow::memory {

// SelfTest runs a small proof on the walker's device, and compares the result with the known answer
// in docs/memory.md §9. It returns DataLoss if they differ. Any other error means that the device
// could not finish.
absl::Status SelfTest(const Walker& walker);

}  // namespace spherepow::memory
