// An OpenCL engine that tests its kernels before it uses them. The kernels are compiled for the
// user's device, and must pass the self-test there.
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

// MakeTestedEngine makes such an engine. `dots` names ways to multiply codes (see kDots in
// variants.h). The engine uses the first way whose kernels build and pass `self_test`. The engine
// does nothing on the device before its first Prepare or Load. If the device cannot run the engine,
// MakeTestedEngine returns InvalidArgument and gives the reason. `threads` must be at least 1.
absl::StatusOr<std::shared_ptr<Engine>> MakeTestedEngine(
    const DeviceId& id, const Device& device, const std::vector<std::string>& dots, int threads,
    std::function<absl::Status(const Engine&)> self_test = [](const Engine& engine) {
      return SelfTest(engine);
    });

}  // namespace spherepow::opencl
