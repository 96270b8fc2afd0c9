// The kernels that the search tries.
#pragma once

#include <vector>

#include "common/engine/gpu/hopper/config.h"

namespace spherepow::gpu::hopper {

std::vector<Kernel> CandidateKernels();

}  // namespace spherepow::gpu::hopper
