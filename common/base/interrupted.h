#pragma once

#include <atomic>

namespace spherepow {

// In a program that catches SIGTERM and SIGINT (common/options/signals.h), either signal sets this
// flag.
inline std::atomic<bool> interrupted = false;

}  // namespace spherepow
