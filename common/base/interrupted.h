#pragma once

#include <atomic>

namespace spherepow {

// SIGTERM or SIGINT sets this flag, in a program that catches them (common/options/signals.h).
inline std::atomic<bool> interrupted = false;

}  // namespace spherepow
