// The implementation of `spherepow bench --memory`.
#pragma once

#include "absl/status/status.h"
#include "cli/command.h"
#include "common/tuning/engine_options.h"

namespace spherepow::cli {

// BenchMemory runs a proof of memory for about `seconds` on the chosen devices. For each device it
// prints a paragraph, or a line of JSON under --json.
absl::Status BenchMemory(const EngineOptions& options, double seconds, const Output& output);

}  // namespace spherepow::cli
