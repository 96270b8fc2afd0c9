// The exit statuses of all programs.
#pragma once

#include "absl/status/status.h"

namespace spherepow {

enum ExitStatus : int {
  kExitSuccess = 0,  // Or honest.
  kExitFraud = 1,
  kExitBadInput = 2,  // Or bad usage.
  kExitCouldNotFinish = 3,
};

// InvalidArgument is bad input, and every other error is a failure to finish.
ExitStatus ExitStatusOf(const absl::Status& status);

// Prints an error on standard error, after the program's name, and returns its exit status.
ExitStatus ReportAndExitStatus(const char* program, const absl::Status& status);

}  // namespace spherepow
