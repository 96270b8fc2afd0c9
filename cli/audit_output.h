// What `spherepow audit` prints, and its exit status.
#pragma once

#include <functional>
#include <string>

#include "audit/summary.h"
#include "cli/command.h"
#include "fleet/record_file.h"

namespace spherepow::cli {

void PrintResults(const Output& output, const audit::Summary& summary,
                  const std::string& record_path);

// PublishResults saves the record and the report, prints the results, and says how to check the
// record. If one file cannot be written, PublishResults still saves the other file and prints the
// results. An empty `report_path` means that no report is wanted.
absl::StatusOr<ExitStatus> PublishResults(const Output& output, const audit::Summary& summary,
                                          const std::function<std::string()>& record_text,
                                          fleet::RecordFile& record,
                                          const std::string& report_path);

}  // namespace spherepow::cli
