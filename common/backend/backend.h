// The back ends find this machine's devices and read their sensors. They know nothing of models.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "common/backend/device_id.h"
#include "common/backend/pci.h"
#include "common/base/hardware_report.h"

namespace spherepow {

// A back end is one way to reach devices, such as NVIDIA's driver.
struct Backend {
  const char* name;
  // This function returns the number of devices, which is at least 1, or an error that says why
  // none can be used. The error is InvalidArgument if the machine has no such device, and
  // FailedPrecondition if the machine seems to have such a device but cannot use it.
  absl::StatusOr<int> (*count_devices)();
  // This function lists the devices that are used by default. If the pointer is null, all devices
  // are used by default.
  std::vector<int> (*default_indices)() = nullptr;
  std::optional<HardwareReport> (*read_hardware)(int index) = nullptr;
  // This function explains why a GPU from `vendor` is missing from the list of devices. If this
  // back end ought to offer that vendor's discrete GPUs but offers none, the function returns an
  // error with the cause.
  absl::Status (*check_vendor)(Vendor vendor) = nullptr;

  std::vector<DeviceId> AllDevices() const;
  std::vector<DeviceId> DefaultDevices() const;
};

extern const Backend kHostBackend, kCudaBackend, kOpenClBackend;

// DefaultDevices lists the GPUs that are used by default, and then the CPU.
std::vector<DeviceId> DefaultDevices();

// OtherDevices lists the devices that are used only when the user names them. Finding them can load
// large drivers.
std::vector<DeviceId> OtherDevices();

// ParseDevices reads one device, such as "cuda:0", or several joined by commas. A back end's name,
// such as "cuda", means all its devices.
absl::StatusOr<std::vector<DeviceId>> ParseDevices(const std::string& text);

// CleanDriverText turns a driver's name for a device into one short line of plain ASCII, whatever
// bytes the driver gave.
std::string CleanDriverText(std::string_view text);

// ReadHardware returns the driver's current report on the device, or nothing if there is none. If
// the driver hangs, so does this call.
std::optional<HardwareReport> ReadHardware(const DeviceId& device);

}  // namespace spherepow
