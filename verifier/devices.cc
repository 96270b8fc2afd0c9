#include "verifier/devices.h"

#include <string>

#include "common/engine/registry.h"

namespace spherepow {
namespace {

// About a second of the reference engine's time. A mainnet nonce would take it an hour.
constexpr double kReferenceLimit = 1e9;

}  // namespace

std::vector<VerifierDevice> WithSecondEngines(const std::vector<std::shared_ptr<Engine>>& engines,
                                              int threads) {
  std::vector<VerifierDevice> devices;
  for (const std::shared_ptr<Engine>& engine : engines) {
    VerifierDevice& device = devices.emplace_back(VerifierDevice{engine});
    const EngineInfo first = engine->info();
    for (const std::string name : {"hopper", "cuda", "cpu", "reference"}) {
      if (name == first.name) continue;
      const auto second = MakeEngine({.name = name, .device = first.device, .threads = threads});
      if (!second.ok()) continue;
      device.second_engine = *second;
      if (name == "reference") device.second_engine_limit = kReferenceLimit;
      break;
    }
  }
  return devices;
}

}  // namespace spherepow
