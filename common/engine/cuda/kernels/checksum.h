// A checksum of device memory. Computing the checksum takes no longer than reading the memory.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

namespace spherepow::gpu {

// AddChecksum adds the checksum of `data` to `sum`. Any change to one 64-bit word changes the
// checksum. `bytes` must be a multiple of 16.
cudaError_t AddChecksum(const void* data, int64_t bytes, uint64_t* sum, cudaStream_t stream);

}  // namespace spherepow::gpu
