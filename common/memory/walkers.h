// A Walker runs the proof of memory on one device (docs/memory.md).
#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "common/backend/device_id.h"
#include "common/memory/walker.h"

namespace spherepow::memory {

// OpenWalker returns the Walker for a CPU, CUDA or OpenCL device. `threads` applies only to the
// CPU, and 0 means one thread for each usable core. The error is InvalidArgument if the device is
// missing or cannot run the proof.
absl::StatusOr<std::unique_ptr<Walker>> OpenWalker(const DeviceId& device, int threads);

}  // namespace spherepow::memory
