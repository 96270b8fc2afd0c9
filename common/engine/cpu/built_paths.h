// The instruction sets that this build has code for, and which of them this CPU can run.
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
