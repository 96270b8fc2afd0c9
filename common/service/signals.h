// How a service learns that it is to stop.
#pragma once

#include "absl/time/time.h"

namespace spherepow {

// Keeps SIGTERM and SIGINT for AwaitStopSignal. Call it before any thread is started.
void HoldSignals();

// Whether one of them came within `timeout`. After that, a second one ends the process at once.
bool AwaitStopSignal(absl::Duration timeout);

}  // namespace spherepow
