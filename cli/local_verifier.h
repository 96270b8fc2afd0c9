// A verifier in a command's own process.
#pragma once

#include <memory>
#include <vector>

#include "common/api/verifier_api.h"
#include "common/tuning/engine_options.h"
#include "verifier/verifier.h"

namespace spherepow::cli {

// OpenLocalVerifier makes a verifier that holds one model at a time. Before it reports a fraud, the
// verifier confirms the result on a freshly loaded copy of the model, which replaces the old copy.
// The verifier accepts requests of any size, since a large request delays only the user who ran the
// command.
absl::StatusOr<std::shared_ptr<Verifier>> OpenLocalVerifier(
    const std::vector<std::shared_ptr<Engine>>& engines, const EngineOptions& engine_options,
    VerifierOptions options = {});

// AsVerifierApi wraps a local verifier, so that it has the same interface as a remote verifier.
// Each call runs on a thread of its own.
std::shared_ptr<VerifierApi> AsVerifierApi(std::shared_ptr<Verifier> verifier);

}  // namespace spherepow::cli
