// Provers and verifiers in this process.
#pragma once

#include "absl/status/statusor.h"
#include "common/tuning/engine_options.h"
#include "fleet/fleet.h"

namespace spherepow::cli {

// StartLocalFleet starts participants named local-1, local-2 and so on. Each has one prover, with
// its own gRPC server on loopback and its journal in memory. All of them share the chosen devices.
absl::StatusOr<fleet::Fleet> StartLocalFleet(int participants, int verifiers,
                                             const EngineOptions& options);

}  // namespace spherepow::cli
