// What the user should do about a host that did not pass.
#pragma once

#include <cstddef>
#include <string>

#include "audit/record.h"

namespace spherepow::audit {

// Returns a sentence or two that fit the host's result and its cause, or nothing after a pass.
std::string NextStepFor(const Audit& audit, size_t host);

// Returns the advice that fits a result whatever its cause.
std::string NextStepFor(Result result);

}  // namespace spherepow::audit
