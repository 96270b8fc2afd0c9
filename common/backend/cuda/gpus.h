// The GPUs that NVIDIA's driver offers.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "common/base/hardware_report.h"

namespace spherepow::gpu {

struct DeviceFacts {
  int ordinal = 0;
  std::string name = {};
  std::string uuid = {};  // The UUID, as nvidia-smi writes it.
  // The PCI address, such as "0000:3b:00.0". All MIG slices of a card have the same one.
  std::string pci_bus_id = {};
  int capability = 0;  // The compute capability, such as 90.
  int multiprocessors = 0;
  int shared_bytes = 0;  // The most shared memory that one block can have.
  int64_t memory_bytes = 0;
  int l2_bytes = 0;
};

// FindDevice describes the GPU with this ordinal. If there is no such GPU, it returns
// InvalidArgument and says why.
absl::StatusOr<DeviceFacts> FindDevice(int ordinal);

DeviceFacts FactsOf(int ordinal, const cudaDeviceProp& properties);

// ReportOn returns the GPU's hardware report. It takes the name, the UUID and the memory's size
// from CUDA, because for a MIG slice NVML would give those of the whole card.
HardwareReport ReportOn(const DeviceFacts& gpu);

// SharedBytesLimit returns the user's cap on the shared memory of a block. The user sets the cap
// with the environment variable SPHEREPOW_GPU_SHARED_KB, to make a large GPU run the kernels that
// are meant for a smaller GPU. A block must stay within both this cap and the GPU's own limit. If
// that variable has a bad value, no model can be loaded.
absl::StatusOr<int> SharedBytesLimit();

// WhyNoGpu explains why cudaGetDeviceCount found no GPU. `driver_version` is 0 if there is no
// driver.
absl::Status WhyNoGpu(cudaError_t error, int driver_version);

}  // namespace spherepow::gpu
