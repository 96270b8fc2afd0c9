// An OpenCL engine that uses only kernels that have passed the self-test on this device, with this
// compiler.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/backend/opencl/devices.h"
#include "common/engine/engine.h"
#include "common/engine/selftest.h"

namespace spherepow::opencl {

// MakeTestedEngine makes an engine that uses the first of `dots` that builds and passes
// `self_test`. The engine does nothing on the device before its first Prepare or Load. A device
// that cannot run the engine gives InvalidArgument, with the reason. `threads` must be at least 1.
absl::StatusOr<std::shared_ptr<Engine>> MakeTestedEngine(
    const DeviceId& id, const Device& device, const std::vector<std::string>& dots, int threads,
    std::function<absl::Status(const Engine&)> self_test = [](const Engine& engine) {
      return SelfTest(engine);
    });

}  // namespace spherepow::opencl
