// Warnings about an audit's cards. A warning does not change any result.
#pragma once

#include <string>
#include <vector>

#include "audit/record.h"

namespace spherepow::audit {

// AddCardWarnings appends sentences to warnings[i] for each host i. The text is safe to print.
void AddCardWarnings(const Audit& audit, std::vector<std::vector<std::string>>& warnings);

}  // namespace spherepow::audit
