// The files that an audit leaves: its record, and a report if one is wanted.
#pragma once

#include <filesystem>
#include <string>
#include <variant>

#include "audit/auditor.h"
#include "audit/burn_in/record.h"
#include "audit/summary.h"
#include "fleet/record_file.h"

namespace spherepow::audit {

// CheckReportPath checks that a report may be written to `path`. A report replaces whatever is at
// `path`, so `path` must not be the record, a key or any other input.
absl::Status CheckReportPath(const std::filesystem::path& path, const std::string& record_path);

// OpenRecord prepares the file for a record, and reserves disk space for the proofs of `windows`
// windows.
absl::StatusOr<fleet::RecordFile> OpenRecord(const std::string& path, const AuditPlan& plan,
                                             int64_t windows = 1);

// ReadRecord reads the record of an audit or of a burn-in. A malformed file gives InvalidArgument,
// which names the field or the line.
absl::StatusOr<std::variant<Audit, BurnIn>> ReadRecord(const std::string& path);

// WriteReport writes the report to `path`, or does nothing if `path` is empty.
absl::Status WriteReport(const Summary& summary, const std::string& path,
                         const std::filesystem::path& record_path);

}  // namespace spherepow::audit
