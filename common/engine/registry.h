// The registry finds the engines that this build can run on this machine.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/backend/backend.h"
#include "common/engine/engine.h"

namespace spherepow {

struct EngineChoice {
  std::string name;  // An empty name means the fastest exact engine that the device can run.
  // The devices, as ParseDevices reads them. An empty string means the default GPUs that the engine
  // can use, or the CPU if there are none.
  std::string device;
  // How many threads an engine uses on the CPU. 0 means one for each core that the process may use.
  int threads = 0;
};

// An EngineKind is an engine as the registry lists it, before it is made for a device.
struct EngineKind {
  const char* name;
  bool exact;
  std::vector<Backend> backends;
  // `make` makes the engine for a device of one of those back ends. `threads` is the number of
  // threads on the host, where 0 means one for each usable core. An error says why the engine
  // cannot run on that device.
  std::function<absl::StatusOr<std::shared_ptr<Engine>>(const DeviceId& device, int threads)> make;
  // `is_outrun` returns true if, on this device, the engines that are listed after this one are
  // faster. It may be null.
  bool (*is_outrun)(const DeviceId& device) = nullptr;
};

// ListEngines lists every engine that can run on each of `devices`. The exact engines come first,
// with the fastest at the front.
std::vector<EngineInfo> ListEngines(const std::vector<DeviceId>& devices = DefaultDevices());

// MakeEngines makes one engine for each chosen device. If a named engine or device is unknown or
// cannot run here, it returns InvalidArgument and says why. It never falls back to another one.
absl::StatusOr<std::vector<std::shared_ptr<Engine>>> MakeEngines(const EngineChoice& choice);

// EngineKinds lists all the engines of this build, fastest first.
std::vector<EngineKind> EngineKinds();

// MakeEngine makes the engine on the first chosen device.
absl::StatusOr<std::shared_ptr<Engine>> MakeEngine(const EngineChoice& choice);

// MakeSecondOpinion makes an engine with which to check the engine `first`. It picks the fastest
// other exact engine on `device` or, if there is none, on the host. It returns null if it finds no
// such engine.
std::shared_ptr<Engine> MakeSecondOpinion(const EngineInfo& first, const DeviceId& device,
                                          int threads);

}  // namespace spherepow
