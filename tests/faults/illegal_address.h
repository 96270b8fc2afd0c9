// This helper causes a real CUDA error of the kind that a process cannot recover from.
#pragma once

namespace spherepow::testing {

// WriteToAnIllegalAddress runs a kernel that writes to an illegal address, and returns the name of
// the resulting error. Every later CUDA call of this process on that GPU fails.
const char* WriteToAnIllegalAddress(int gpu);

}  // namespace spherepow::testing
