// The JSON form of what a GPU's driver reports about the GPU. The commands `status` and `audit`
// print this JSON.
#pragma once

#include "common/base/hardware_report.h"
#include "common/files/json_writer.h"

namespace spherepow {

inline JsonObject HardwareToJson(const HardwareReport& report) {
  return JsonObject()
      .Add("name", report.name)
      .Add("uuid", report.uuid)
      .Add("memory_bytes", report.memory_bytes)
      .Add("memory_used_bytes", report.memory_used_bytes)
      .Add("power_watts", report.power_watts)
      .Add("power_limit_watts", report.power_limit_watts)
      .Add("temperature_celsius", report.temperature_celsius)
      .Add("throttling", report.throttling)
      .Add("energy_joules", report.energy_joules);
}

}  // namespace spherepow
