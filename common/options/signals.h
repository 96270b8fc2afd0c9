// These functions decide what a program does when a signal asks it to stop. The stop signals are
// SIGTERM, SIGINT and SIGHUP. If SIGHUP is already ignored, as under nohup, it stays ignored.
#pragma once

#include <optional>

#include "absl/time/time.h"
#include "common/base/interrupted.h"

namespace spherepow {

// ExitOnInterrupt makes every stop signal end the process at once, with `exit_status`.
void ExitOnInterrupt(int exit_status);

// CatchInterrupts lets the program stop cleanly. After this call, the first stop signal only sets
// the global flag `interrupted`. A later SIGTERM or SIGINT ends the process. If `exit_status` is
// given, the process ends with that status.
void CatchInterrupts(std::optional<int> exit_status = std::nullopt);

// AwaitInterrupt waits up to `timeout` for a stop signal. It returns true if one has arrived.
bool AwaitInterrupt(absl::Duration timeout);

}  // namespace spherepow
