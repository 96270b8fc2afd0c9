// The results of a burn-in in words, ready to be shown.
#pragma once

#include "audit/burn_in/record.h"
#include "audit/summary.h"

namespace spherepow::audit {

// Summarise puts a burn-in's results into words. The burn-in must pass CheckBurnIn. It must also
// outlive the summary, because the summary points to its hosts' histories.
Summary Summarise(const BurnIn& burn_in);

}  // namespace spherepow::audit
