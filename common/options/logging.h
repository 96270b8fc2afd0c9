// The services write their log to standard error, with one line for each event.
#pragma once

#include <string>

#include "absl/status/status.h"
#include "common/options/command_line.h"

namespace spherepow {

struct LogOptions {
  std::string format = "text";  // The format is "text" or "json".
  std::string level = "info";   // The level is "info", "warning" or "error".
};

// AddLogOptions declares the options --log-format and --log-level.
void AddLogOptions(Options options, LogOptions* log);

// StartLogging sends Abseil's log, which gRPC uses too, to standard error. Call StartLogging once
// in a process, before gRPC or any thread starts.
absl::Status StartLogging(const LogOptions& options);

}  // namespace spherepow
