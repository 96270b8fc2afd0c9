// The body of `spherepow selftest`.
#pragma once

#include <memory>
#include <vector>

#include "absl/status/status.h"
#include "cli/command.h"
#include "common/engine/engine.h"

namespace spherepow::cli {

// Prints a line for each engine. DataLoss, naming their devices, if any of them did not pass.
absl::Status RunSelfTests(const std::vector<std::shared_ptr<Engine>>& engines,
                          const Output& output);

}  // namespace spherepow::cli
