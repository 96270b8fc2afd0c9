// The `opencl` engine. This header needs no OpenCL headers.
#pragma once

#include "common/engine/engine.h"

namespace spherepow {

// An operator can set this environment variable to choose the instructions that multiply codes. The
// choices are kDots in variants.h, such as "dp4a".
inline constexpr char kOpenClDotVariable[] = "SPHEREPOW_OPENCL_DOT";

// `threads` is how many threads do the host's share of the work. 0 means one for each usable core.
absl::StatusOr<std::shared_ptr<Engine>> MakeOpenClEngine(const DeviceId& id, int threads);

}  // namespace spherepow
