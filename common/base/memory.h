// How much main memory this process may use.
#pragma once

#include <cstdint>

namespace spherepow {

// The machine's memory, or the control group's limit where that is lower.
int64_t HostMemoryBytes();

}  // namespace spherepow
