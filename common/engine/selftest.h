// The self-test compares an engine with known answers that are compiled in. The test shows whether
// the engine computes the right bits on this machine.
#pragma once

#include "absl/status/status.h"
#include "common/engine/engine.h"

namespace spherepow {

enum class SelfTestDepth {
  kQuick,  // The quick test uses small shapes. It runs at every start of a service.
  // The thorough test also runs one layer with the `dim` and `seq_len` of the `mainnet` shape. That
  // takes seconds on the `reference` engine.
  kThorough,
};

// SelfTest returns OK if the engine passes. An exact engine must give the known bits in both
// profiles. An inexact engine must come near the known `gonka` distances. As its last step,
// SelfTest calls Engine::TestExtremeSums.
//
// If an answer is wrong, SelfTest returns DataLoss. The message names the engine, the device and
// what differs. Any other error means that the engine failed to finish. The function is
// thread-safe.
absl::Status SelfTest(const Engine& engine, SelfTestDepth depth = SelfTestDepth::kQuick);

}  // namespace spherepow
