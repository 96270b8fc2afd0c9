// `spherepow audit --for`, which runs a burn-in and shows how it goes.
#pragma once

#include "audit/burn_in/run.h"
#include "cli/command.h"
#include "fleet/record_file.h"

namespace spherepow::cli {

// BurnInFleet runs the burn-in and publishes its results. It also saves the record and the report
// while the burn-in runs. An empty `report_path` means that no report is wanted.
absl::StatusOr<ExitStatus> BurnInFleet(audit::BurnInPlan plan, const fleet::Fleet& fleet,
                                       const fleet::SigningKey& key, fleet::RecordFile& record,
                                       const std::string& report_path, const Output& output);

}  // namespace spherepow::cli
