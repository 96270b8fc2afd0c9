// The JSON bodies of the gateway's two callbacks. They have the chain API's fields, in the order in
// which the chain API lists them.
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
