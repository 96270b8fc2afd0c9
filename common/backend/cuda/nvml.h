// A GPU's sensors, read through NVML. NVML is the management library that comes with NVIDIA's
// driver.
#pragma once

#include <string>

#include "common/base/hardware_report.h"

namespace spherepow::gpu {

// ReadSensors returns a report that has only the sensors' readings. A reading that NVML does not
// give stays unset. All stay unset if NVML is missing or does not know the GPU. Any thread may call
// ReadSensors.
HardwareReport ReadSensors(const std::string& pci_bus_id);

}  // namespace spherepow::gpu
