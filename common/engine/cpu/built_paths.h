// The CPU paths in this build, and which of them this CPU can run. A path is the code for one
// instruction set.
#pragma once

#include <vector>

#include "common/engine/cpu/kernels.h"

namespace spherepow::cpu {

struct BuiltPath {
  const Kernels* kernels;
  bool supported;  // Whether the CPU and the operating system support the path.
};

// BuiltPaths lists every path of this build, fastest first. The last is the portable one.
const std::vector<BuiltPath>& BuiltPaths();

}  // namespace spherepow::cpu
