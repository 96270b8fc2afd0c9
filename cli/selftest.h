// The implementation of `spherepow selftest`.
#pragma once

#include <memory>
#include <vector>

#include "absl/status/status.h"
#include "cli/command.h"
#include "common/engine/engine.h"

namespace spherepow::cli {

// RunSelfTests tests each engine and prints a line for it. If any engines fail, it returns DataLoss
// and names their devices.
absl::Status RunSelfTests(const std::vector<std::shared_ptr<Engine>>& engines,
                          const Output& output);

}  // namespace spherepow::cli
