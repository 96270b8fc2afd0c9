// An audit's results in words. All the text is safe to print.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "audit/record.h"
#include "audit/wording.h"
#include "fleet/rules.h"

namespace spherepow::audit {

// ReasonFor explains the host's result, in a few sentences that name the cards at fault.
std::string ReasonFor(const Audit& audit, size_t host);

// WarningsFor returns each host's warnings. A warning is a sentence about something that a reader
// should know. A warning does not change the host's result.
std::vector<std::vector<std::string>> WarningsFor(const Audit& audit);

// SharedUuids returns, for each host, the UUIDs that the host shares with another host or lists
// twice itself. Each GPU should have a UUID of its own.
std::vector<std::vector<fleet::Duplicate>> SharedUuids(const Audit& audit);

}  // namespace spherepow::audit
