// `spherepow audit --for`, which runs a burn-in and shows how it goes.
#pragma once

#include "audit/burn_in/run.h"
#include "cli/command.h"
#include "fleet/record_file.h"

namespace spherepow::cli {

// Runs the burn-in and publishes its results. The record and the report are also saved while it
// runs. An empty `report_path` means that no report is wanted.
absl::StatusOr<ExitStatus> BurnInFleet(audit::BurnInPlan plan, const fleet::Fleet& fleet,
                                       const fleet::SigningKey& key, fleet::RecordFile& record,
                                       const std::string& report_path, const Output& output);

}  // namespace spherepow::cli
