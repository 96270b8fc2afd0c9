#include "common/engine/gpu/hopper/candidates.h"

#include "common/engine/gpu/hopper/product_kernel.cuh"

namespace spherepow::gpu::hopper {
namespace {

template <ProductKind kKind, TileConfig... kConfigs>
void Add(std::vector<Kernel>& kernels) {
  (kernels.push_back(Compile<kKind, kConfigs>()), ...);
}

constexpr TileConfig InTurns(int rows, int columns, int stages, int slots, int down, int across) {
  return {rows, columns, stages, slots, Schedule::kInTurns, down, across};
}

constexpr TileConfig Together(int rows, int columns, int stages, int slots, int down, int across) {
  return {rows, columns, stages, slots, Schedule::kTogether, down, across};
}

}  // namespace

std::vector<Kernel> CandidateKernels() {
  using enum ProductKind;
  std::vector<Kernel> kernels;
  Add<kQkv, InTurns(128, 192, 4, 8, 2, 1), InTurns(128, 192, 5, 5, 2, 1),
      InTurns(128, 128, 5, 9, 2, 1)>(kernels);
  Add<kOut, InTurns(64, 256, 5, 5, 2, 1), InTurns(128, 128, 5, 9, 2, 1),
      InTurns(128, 128, 6, 8, 2, 1)>(kernels);
  Add<kHidden, InTurns(128, 192, 4, 8, 2, 1), InTurns(128, 192, 4, 4, 2, 1),
      InTurns(128, 192, 3, 9, 2, 1), InTurns(128, 192, 4, 8, 4, 1), InTurns(128, 128, 4, 10, 2, 1),
      Together(64, 256, 3, 8, 2, 1), Together(128, 192, 4, 4, 1, 2)>(kernels);
  Add<kDown, Together(64, 256, 4, 4, 2, 1), Together(64, 256, 4, 4, 4, 1),
      Together(64, 224, 5, 5, 2, 1), Together(64, 224, 5, 5, 2, 2), Together(128, 128, 4, 4, 1, 2)>(
      kernels);
  return kernels;
}

}  // namespace spherepow::gpu::hopper
