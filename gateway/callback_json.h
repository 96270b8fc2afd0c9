// The JSON bodies of the gateway's two callbacks, which post proofs and verdicts to the chain API.
// The fields are in the order in which the chain API declares them.
#pragma once

#include <string>

#include "common/files/proofs_file.h"
#include "common/protocol/verdict.h"

namespace spherepow::gateway {

std::string BatchJson(const ProofsFile& batch);

// `verdict` must have a recomputed distance for every entry of `batch`.
std::string ValidatedBatchJson(const RoundFile& init, const ProofsFile& batch,
                               const Verdict& verdict);

}  // namespace spherepow::gateway
