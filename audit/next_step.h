// What the user should do about a host that did not pass.
#pragma once

#include <cstddef>
#include <string>

#include "audit/record.h"

namespace spherepow::audit {

// This NextStepFor returns a sentence or two of advice that fit the host's result and its cause. It
// returns an empty string if the host passed.
std::string NextStepFor(const Audit& audit, size_t host);

// This NextStepFor returns general advice for a result, whatever its cause.
std::string NextStepFor(Result result);

}  // namespace spherepow::audit
