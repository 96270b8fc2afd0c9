// The `opencl` engine. This header needs no OpenCL headers.
#pragma once

#include "common/engine/engine.h"

namespace spherepow {

// The environment variable with which an operator names a variant of the dot product.
inline constexpr char kOpenClDotVariable[] = "SPHEREPOW_OPENCL_DOT";

// `threads` is how many threads do the host's share of the work. 0 means one for each usable core.
absl::StatusOr<std::shared_ptr<Engine>> MakeOpenClEngine(const DeviceId& id, int threads);

}  // namespace spherepow
