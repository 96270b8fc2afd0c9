// What a terminal shows while an audit runs.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "audit/auditor.h"

namespace spherepow::audit {

// DescribeActivity returns one line with the current step and its time left, and then one line for
// each host. `recomputed` is how many proofs of this audit the verifier has checked, if that is
// known.
std::string DescribeActivity(const fleet::Activity& activity, const AuditPlan& plan,
                             std::optional<int64_t> recomputed);

}  // namespace spherepow::audit
