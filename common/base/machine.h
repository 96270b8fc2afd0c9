// What this machine has, and how much of it this process may use.
#pragma once

#include <cstdint>
#include <string>

#include "absl/status/status.h"

namespace spherepow {

// HostMemoryBytes returns the machine's memory, or the control group's limit where that is lower.
int64_t HostMemoryBytes();

// OutOfHostMemory is the error to return when an allocation has failed.
inline absl::Status OutOfHostMemory() { return absl::ResourceExhaustedError("out of host memory"); }

// UsableCores returns the number of cores in the affinity mask, or fewer if a control group's CPU
// quota allows fewer. The result is at least 1.
int UsableCores();

// The tightest limits of a process's control groups and of all their ancestors.
struct ControlGroupLimits {
  int64_t memory_bytes = INT64_MAX;
  int64_t cores = INT64_MAX;  // The CPU quota in cores, rounded up.
};

// ReadControlGroupLimits reads control groups of version 1 or 2. With the default arguments, it
// reads the limits of this process.
ControlGroupLimits ReadControlGroupLimits(const std::string& root = "/sys/fs/cgroup",
                                          const std::string& membership = "/proc/self/cgroup");

// RaiseDescriptorLimit raises this process's limit on open file descriptors, since the usual 1024
// allow few connections.
void RaiseDescriptorLimit();

// ProcessorName returns the processor's name, for people.
std::string ProcessorName();

}  // namespace spherepow
