// All of the project's programs use these exit statuses.
#pragma once

#include "absl/status/status.h"

namespace spherepow {

enum ExitStatus : int {
  kExitSuccess = 0,  // The command succeeded, or its verdict is "honest".
  kExitFraud = 1,
  kExitBadInput = 2,  // A file or the command line was refused.
  kExitCouldNotFinish = 3,
};

// ExitStatusOf returns kExitSuccess for OK, kExitBadInput for InvalidArgument, and
// kExitCouldNotFinish for every other error.
ExitStatus ExitStatusOf(const absl::Status& status);

// ReportAndExitStatus returns ExitStatusOf(status). If `status` is an error, it first prints
// "program: message" on standard error.
ExitStatus ReportAndExitStatus(const char* program, const absl::Status& status);

}  // namespace spherepow
