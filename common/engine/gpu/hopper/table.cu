#include "common/engine/gpu/hopper/table.h"

#include <utility>

#include "common/engine/gpu/hopper/product_kernel.cuh"

namespace spherepow::gpu::hopper {
namespace {

template <size_t kRow, size_t... kKinds>
constexpr std::array<Kernel, kProductKinds> CompileRow(std::index_sequence<kKinds...>) {
  return {Compile<static_cast<ProductKind>(kKinds), kTable[kRow].choices[kKinds].config>()...};
}

template <size_t... kRows>
constexpr CompiledTable CompileRows(std::index_sequence<kRows...>) {
  return {CompileRow<kRows>(std::make_index_sequence<kProductKinds>())...};
}

}  // namespace

const CompiledTable& TableKernels() {
  static const CompiledTable table = CompileRows(std::make_index_sequence<kTable.size()>());
  return table;
}

}  // namespace spherepow::gpu::hopper
