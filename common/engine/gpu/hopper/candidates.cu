#include "common/engine/gpu/hopper/candidates.h"

#include "common/engine/gpu/hopper/product_kernel.cuh"

namespace spherepow::gpu::hopper {
namespace {

template <ProductKind kKind, TileConfig... kConfigs>
void Add(std::vector<Kernel>& kernels) {
  (kernels.push_back(Compile<kKind, kConfigs>()), ...);
}

constexpr TileConfig InTurns(int rows, int columns, int stages, Sharing sharing) {
  return {rows, columns, stages, Schedule::kInTurns, sharing};
}

constexpr TileConfig Together(int rows, int columns, int stages, Sharing sharing) {
  return {rows, columns, stages, Schedule::kTogether, sharing};
}

}  // namespace

std::vector<Kernel> CandidateKernels() {
  using enum ProductKind;
  using enum Sharing;
  std::vector<Kernel> kernels;
  Add<kQkv, InTurns(128, 192, 5, kWeights), InTurns(128, 128, 7, kWeights),
      Together(64, 256, 4, kWeights), Together(128, 192, 4, kWeights)>(kernels);
  Add<kOut, InTurns(128, 128, 7, kWeights), InTurns(128, 128, 7, kRows),
      InTurns(64, 256, 5, kWeights), Together(64, 256, 4, kWeights)>(kernels);
  Add<kHidden, InTurns(128, 192, 5, kWeights), InTurns(128, 192, 4, kWeights),
      InTurns(128, 192, 5, kRows), InTurns(128, 192, 5, kNothing), InTurns(128, 128, 7, kWeights),
      InTurns(64, 256, 5, kWeights), Together(64, 256, 4, kWeights),
      Together(128, 192, 4, kWeights), Together(128, 192, 4, kRows)>(kernels);
  Add<kDown, Together(64, 256, 4, kWeights), Together(64, 256, 4, kNothing),
      Together(64, 256, 4, kRows), Together(64, 224, 5, kWeights), Together(128, 128, 4, kRows),
      Together(64, 224, 5, kRows), Together(128, 192, 4, kRows)>(kernels);
  return kernels;
}

}  // namespace spherepow::gpu::hopper
