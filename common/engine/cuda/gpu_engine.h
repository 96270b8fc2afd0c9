// The `hopper`, `ampere`, `cuda` and `half` engines. This header needs no CUDA toolkit.
#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "common/engine/engine.h"

namespace spherepow {

// MakeCudaEngine makes the engine called `name`. `hopper` needs a GPU of compute capability 9.0.
// The others need an Ampere GPU or a later one.
absl::StatusOr<std::shared_ptr<Engine>> MakeCudaEngine(const std::string& name, int gpu);

// MmaSyncIsFastest returns whether mma.sync is the fastest matrix instruction on a GPU of the given
// compute capability. Pass 86 for capability 8.6. The `ampere` engine uses mma.sync. GPUs of
// capability 9.0 to 11.x have faster instructions, which cuBLASLt uses.
constexpr bool MmaSyncIsFastest(int capability) { return capability < 90 || capability >= 120; }
bool AmpereIsOutrun(const DeviceId& gpu);

// Float16IsFastest is true only for the B300, whose compute capability is 10.3. That GPU multiplies
// float16 at full speed, but int8 very slowly.
constexpr bool Float16IsFastest(int capability) { return capability == 103; }
bool HalfIsOutrun(const DeviceId& gpu);

}  // namespace spherepow
