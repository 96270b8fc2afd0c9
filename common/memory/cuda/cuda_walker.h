// The CUDA walker runs the proof of memory on an NVIDIA GPU (docs/memory.md).
#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "common/backend/cuda/gpus.h"
#include "common/memory/walker.h"

namespace spherepow::memory {

// MakeCudaWalker returns the walker for `gpu`, or InvalidArgument if the GPU is older than Ampere.
absl::StatusOr<std::unique_ptr<Walker>> MakeCudaWalker(const gpu::DeviceFacts& gpu);

}  // namespace spherepow::memory
