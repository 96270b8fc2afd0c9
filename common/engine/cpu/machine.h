// What this process's CPU has and may use.
#pragma once

#include <string>
#include <vector>

#include "common/engine/cpu/kernels.h"

namespace spherepow::cpu {

struct BuiltPath {
  const Kernels* kernels;
  bool supported;  // By the CPU and the operating system.
};

// Every path of this build, fastest first. The last is the portable one.
const std::vector<BuiltPath>& BuiltPaths();

// The cores in the affinity mask, or fewer if a control group's quota pays for fewer. At least 1.
int UsableCores();

// The whole cores that the tightest quota pays for, rounded up, or 0 if there is none. `root` is
// where control groups are mounted, and `group` this process's, such as "/system.slice/x.service".
int QuotaCores(const std::string& root, const std::string& group);

// The processor's name, for people.
std::string ProcessorName();

}  // namespace spherepow::cpu
