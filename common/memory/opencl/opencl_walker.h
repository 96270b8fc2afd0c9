// The OpenCL walker runs the proof of memory on an OpenCL device (docs/memory.md).
#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "common/backend/opencl/devices.h"
#include "common/memory/walker.h"

namespace spherepow::memory {

// MakeOpenClWalker returns the walker for `device`. If the device cannot run the kernels, the error
// is InvalidArgument and gives the reason.
absl::StatusOr<std::unique_ptr<Walker>> MakeOpenClWalker(const opencl::Device& device);

}  // namespace spherepow::memory
