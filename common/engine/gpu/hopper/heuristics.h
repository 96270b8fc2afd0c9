// Maps a shape to the kernels that compute it. Needs no GPU.
#pragma once

#include <array>
#include <string>

#include "common/engine/gpu/hopper/config.h"

namespace spherepow::gpu::hopper {

struct Step {
  Kernel kernel;
  int band;
};

struct Plan {
  std::array<Step, kProductKinds> steps;  // In the order of ProductKind.
  int rows_per_multiprocessor;
};

// The row of the table whose shape is nearest. Every row computes every shape.
Plan ChoosePlan(const Sizes& sizes);

// Whether a product lasts long enough to hide the staging that its spare warps would do.
bool HidesStaging(const Product& product, const Staging& staging);

// Such as "128x192, 4+8 stages, in turns, cluster 2x1".
std::string DescribeConfig(const TileConfig& config);

}  // namespace spherepow::gpu::hopper
