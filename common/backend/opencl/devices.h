// The machine's OpenCL devices, what each can do, and which are used by default.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/backend/opencl/api.h"
#include "common/backend/pci.h"

namespace spherepow::opencl {

using ::spherepow::Vendor;

// Devices are numbered by kind: discrete GPUs first, then integrated GPUs, then CPUs.
enum class DeviceKind { kDiscreteGpu, kIntegratedGpu, kProcessor };

struct Device {
  cl_device_id handle = nullptr;
  int platform = 0;  // The index of the OpenCL driver that offers the device.
  std::string name = {};
  Vendor vendor = Vendor::kUnknown;
  DeviceKind kind = DeviceKind::kDiscreteGpu;
  int64_t multiprocessors = 1;  // The number of compute units. A work-group runs on one unit.
  int64_t memory_bytes = 0;
  int64_t buffer_bytes = 0;  // The most memory in one buffer.
  int64_t local_bytes = 0;   // The most local memory of a work-group.
  int64_t group_size = 0;    // The most work-items of a work-group.
  // The number of work-items in an Intel GPU's smallest sub-group. It is 0 for other devices.
  int64_t intel_sub_group = 0;
  cl_device_fp_config float_abilities = 0;
  bool has_khronos_dot = false;
  // Whether the device compiles the whole of OpenCL C 1.2 and is little-endian.
  bool runs_our_source = false;
};

// Devices lists all OpenCL devices, with "opencl:N" at index N. The first call opens the loader and
// its drivers. If there is no device, the error is InvalidArgument and says why.
const absl::StatusOr<std::vector<Device>>& Devices();
absl::StatusOr<Device> FindDevice(int index);

// CheckAbilities looks at the features that the device reports. It returns InvalidArgument if the
// device lacks a feature that exact results need.
absl::Status CheckAbilities(const Device& device);

// DefaultDevices returns the indices of the discrete AMD and Intel GPUs that pass CheckAbilities.
// Two drivers may offer the same card, so all of a vendor's GPUs are taken from one driver.
std::vector<int> DefaultDevices(std::span<const Device> devices);

// CheckVendor returns OK if one of the default devices is from this vendor. Otherwise the error
// says why none is.
absl::Status CheckVendor(std::span<const Device> devices, Vendor vendor);

}  // namespace spherepow::opencl
