// This file turns the engines that a user chose into a verifier's devices.
#pragma once

#include <memory>
#include <vector>

#include "common/engine/registry.h"
#include "verifier/options.h"

namespace spherepow {

// WithSecondEngines pairs each engine with a second engine, which confirms the first one's results.
// The second engine is the fastest other exact engine on the same device. If that device has no
// other exact engine, the second engine runs on the CPU.
inline std::vector<DeviceEngines> WithSecondEngines(
    const std::vector<std::shared_ptr<Engine>>& engines, int threads = 0) {
  std::vector<DeviceEngines> devices;
  devices.reserve(engines.size());
  for (const std::shared_ptr<Engine>& engine : engines) {
    devices.push_back({engine, MakeSecondOpinion(engine->info(), engine->info().device, threads)});
  }
  return devices;
}

}  // namespace spherepow
