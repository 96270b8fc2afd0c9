// The results of a burn-in in words, ready to be shown.
#pragma once

#include "audit/burn_in/record.h"
#include "audit/summary.h"

namespace spherepow::audit {

// The burn-in must pass CheckBurnIn. It must also outlive the summary, which points to its
// histories.
Summary Summarise(const BurnIn& burn_in);

}  // namespace spherepow::audit
