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
  // The devices, as ParseDevices reads them. An empty string chooses every GPU in DefaultDevices
  // that the engine can use. If there is no such GPU, the CPU is chosen.
  std::string device;
  // How many threads an engine uses on the CPU. 0 means one for each core that the process may use.
  int threads = 0;
};

// An EngineKind is an engine as the registry lists it, before it is made for a device.
struct EngineKind {
  const char* name;
  bool exact;
  std::vector<Backend> backends;
  // `make` makes the engine for a device of one of `backends`. `threads` is the number of threads
  // on the host, where 0 means one for each usable core. An error says why the engine cannot run on
  // that device.
  std::function<absl::StatusOr<std::shared_ptr<Engine>>(const DeviceId& device, int threads)> make;
  // EngineKinds lists the engines fastest first, but that order can be wrong for some devices.
  // `is_outrun` returns true if, on `device`, this engine is slower than the engines listed after
  // it. A null pointer means that the order always holds for this engine.
  bool (*is_outrun)(const DeviceId& device) = nullptr;
};

// ListEngines lists every engine that can run on each of `devices`. The exact engines come first,
// with the fastest at the front.
std::vector<EngineInfo> ListEngines(const std::vector<DeviceId>& devices = DefaultDevices());

// MakeEngines makes one engine for each chosen device. If a named engine or device is unknown or
// cannot be used here, MakeEngines returns InvalidArgument and says why. It never falls back to
// another engine or device.
absl::StatusOr<std::vector<std::shared_ptr<Engine>>> MakeEngines(const EngineChoice& choice);

// EngineKinds lists all the engines of this build, fastest first.
std::vector<EngineKind> EngineKinds();

// MakeEngine is like MakeEngines, but makes an engine only for the first chosen device.
absl::StatusOr<std::shared_ptr<Engine>> MakeEngine(const EngineChoice& choice);

// MakeSecondOpinion makes an engine with which to check the engine `first`. It picks the fastest
// exact engine on `device`, other than `first`. If `device` has no such engine, the function picks
// one on the CPU. If the CPU has none either, the result is null.
std::shared_ptr<Engine> MakeSecondOpinion(const EngineInfo& first, const DeviceId& device,
                                          int threads);

}  // namespace spherepow
