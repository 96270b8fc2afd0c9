// The winners of kernel_search.cc on an H200, so that no round waits for tuning.
#pragma once

#include <array>

#include "common/engine/gpu/hopper/config.h"

namespace spherepow::gpu::hopper {

struct Choice {
  TileConfig config;
  int band;
};

struct TableRow {
  int dim;
  int hidden;
  // A batch has about this many positions for each multiprocessor.
  int rows_per_multiprocessor;
  std::array<Choice, kProductKinds> choices;  // In the order of ProductKind.
};

// clang-format off
inline constexpr std::array<TableRow, 2> kTable = {{
    {1792, 49152, 128, {{  // mainnet
        {{128, 192, 4, 8, Schedule::kInTurns, 2, 1}, kAllRows},
        {{64, 256, 5, 5, Schedule::kInTurns, 2, 1}, 4},
        {{128, 192, 4, 8, Schedule::kInTurns, 2, 1}, kAllRows},
        {{64, 256, 4, 4, Schedule::kTogether, 2, 1}, 4}}}},
    {1024, 28672, 128, {{  // testnet
        {{128, 192, 4, 8, Schedule::kInTurns, 2, 1}, kAllRows},
        {{64, 256, 5, 5, Schedule::kInTurns, 2, 1}, 16},
        {{128, 192, 4, 8, Schedule::kInTurns, 2, 1}, kAllRows},
        {{64, 256, 4, 4, Schedule::kTogether, 2, 1}, 4}}}},
}};
// clang-format on

// The kernels that the table names, in its order.
using CompiledTable = std::array<std::array<Kernel, kProductKinds>, kTable.size()>;
const CompiledTable& TableKernels();

}  // namespace spherepow::gpu::hopper
