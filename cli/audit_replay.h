// `spherepow audit --replay`, which checks a record and can cut one host out of it.
#pragma once

#include "cli/audit_options.h"

namespace spherepow::cli {

absl::StatusOr<ExitStatus> ReplayAudit(const AuditOptions& options, const Output& output);

}  // namespace spherepow::cli
