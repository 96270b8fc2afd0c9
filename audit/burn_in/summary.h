// The results of a burn-in in words, ready to be shown.
#pragma once

#include "audit/burn_in/record.h"
#include "audit/summary.h"

namespace spherepow::audit {

// Summarise puts a burn-in's results into words. The burn-in must pass CheckBurnIn. The burn-in
// must also outlive the summary, because the summary points to the hosts' histories in `burn_in`.
Summary Summarise(const BurnIn& burn_in);

}  // namespace spherepow::audit
