// What a terminal shows while an audit runs.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "audit/auditor.h"

namespace spherepow::audit {

// DescribeActivity returns one line with the current step and the time left in that step, and then
// one line for each host. `recomputed` is how many proofs of this audit the verifier has checked.
// It is unset if that number is unknown.
std::string DescribeActivity(const fleet::Activity& activity, const AuditPlan& plan,
                             std::optional<int64_t> recomputed);

}  // namespace spherepow::audit
