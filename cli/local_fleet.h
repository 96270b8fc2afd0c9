// Provers and verifiers in this process.
#pragma once

#include "absl/status/statusor.h"
#include "common/tuning/engine_options.h"
#include "fleet/fleet.h"

namespace spherepow::cli {

// StartLocalFleet starts participants named local-1, local-2 and so on. Each has one prover. A
// prover has its own gRPC server on loopback, and keeps its journal in memory. All the provers
// share the chosen devices.
absl::StatusOr<fleet::Fleet> StartLocalFleet(int participants, int verifiers,
                                             const EngineOptions& options);

}  // namespace spherepow::cli
