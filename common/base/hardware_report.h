// What a device's driver reports about the device. None of it is proven: a dishonest host can say
// anything.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace spherepow {

// A reading that the driver does not give is unset, and is left out wherever the report is shown.
struct HardwareReport {
  std::string name = {};
  std::string uuid = {};
  int64_t memory_bytes = 0;
  std::optional<int64_t> memory_used_bytes = {};
  std::optional<double> power_watts = {};
  std::optional<double> power_limit_watts = {};
  std::optional<double> temperature_celsius = {};
  // The reason why the device's clock rate is held down: "power", "temperature" or "hardware". It
  // is an empty string if the device is not throttled.
  std::optional<std::string> throttling = {};
  std::optional<double> energy_joules = {};  // The energy used since the driver was loaded.

  friend bool operator==(const HardwareReport&, const HardwareReport&) = default;
};

}  // namespace spherepow
