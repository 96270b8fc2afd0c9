// What Hopper's two product kernels share. A cluster is a pair of thread blocks. The two blocks
// compute different rows of the same columns, so they need the same weights, which are loaded once
// for both. The operands pass through a ring of buffers in shared memory, called stages. In each
// block, two warpgroups of four warps multiply, and then turn the sums in their registers into
// results.
#pragma once

#include <algorithm>

#include "common/engine/cuda/hopper/ptx.cuh"
#include "common/engine/cuda/kernels/epilogues.cuh"
#include "common/engine/cuda/kernels/fused.h"

namespace spherepow::gpu::hopper {

inline constexpr int kWarpgroupSize = 128;
inline constexpr int kClusterSize = 2;
inline constexpr int kSlabRows = 64;  // One instruction multiplies this many rows.

__device__ __forceinline__ int Rank() { return blockIdx.x % kClusterSize; }

// The shuffle tells the compiler that the value is the same across a warp.
__device__ __forceinline__ int Warp() {
  return __shfl_sync(kWholeWarp, threadIdx.x / kWarpSize, 0);
}

// SharedBytes returns the shared memory for `bytes` of operands, plus extra room for alignment and
// for the barriers.
constexpr int SharedBytes(int bytes) { return bytes + 1024 + 256; }

// AlignedShared returns where the operands start. Their swizzled layout needs an address that is a
// multiple of 1024.
__device__ __forceinline__ uint32_t AlignedShared() {
  extern __shared__ uint8_t shared[];
  return (static_cast<uint32_t>(__cvta_generic_to_shared(shared)) + 1023) & ~1023U;
}

// Each block of a cluster loads half of the weights. LoadForBoth loads this block's half into the
// shared memory of both blocks.
__device__ __forceinline__ void LoadForBoth(uint32_t target, const int8_t* source, int bytes,
                                            uint32_t barrier) {
  const int half = bytes / kClusterSize;
  BulkLoadForAll(target + Rank() * half, source + Rank() * half, half, barrier, 0b11);
}

// A Ring tracks one thread's place in the ring of stages. The ring's barriers start at the address
// `barriers`, and each stage has two barriers. The first signals that the stage is loaded. The
// second signals that the whole cluster has read the stage.
template <int kStages>
class Ring {
 public:
  explicit __device__ Ring(uint32_t barriers) : barriers_(barriers) {}

  // Every thread of the cluster must call Init. `groups` is how many warpgroups of each block read
  // each stage.
  __device__ void Init(int groups) const {
    if (threadIdx.x == 0) {
      for (int stage = 0; stage < kStages; ++stage) {
        InitBarrier(Full(stage), 1);
        InitBarrier(Free(stage), 4 * groups * kClusterSize);
      }
      PublishBarriers();
    }
    SyncCluster();
  }

  __device__ int stage() const { return stage_; }

  // Fill waits until the current stage is free, and returns the barrier that will signal that the
  // stage is loaded. The caller must pass that barrier to copies that total `bytes` bytes.
  __device__ uint32_t Fill(int bytes) const {
    Wait(Free(stage_), parity_ ^ 1);
    ArriveExpecting(Full(stage_), bytes);
    return Full(stage_);
  }
  __device__ void WaitUntilFull() const { Wait(Full(stage_), parity_); }

  // ReleasePrevious signals that the whole warp has read the previous stage.
  __device__ void ReleasePrevious() const {
    const int lane = threadIdx.x % kWarpSize;
    if (lane < kClusterSize) ArriveAt(Free(stage_ == 0 ? kStages - 1 : stage_ - 1), lane);
  }

  __device__ void Next() {
    if (++stage_ == kStages) {
      stage_ = 0;
      parity_ ^= 1;
    }
  }
  __device__ void Skip(int steps) {
    stage_ += steps;
    parity_ ^= stage_ / kStages % 2;
    stage_ %= kStages;
  }

 private:
  __device__ uint32_t Full(int stage) const { return barriers_ + 16 * stage; }
  __device__ uint32_t Free(int stage) const { return Full(stage) + 8; }

  const uint32_t barriers_;
  int stage_ = 0;
  uint32_t parity_ = 0;  // This is 1 after an odd number of laps around the ring.
};

// MultiplyBlock starts the products over kDepthBlock codes of each row, and commits them as one
// group. The operands lie at the addresses `x` and `weights`.
template <int kSlabs, int kSums>
__device__ __forceinline__ void MultiplyBlock(int (&sums)[kSlabs][kSums], uint32_t x,
                                              uint32_t weights, bool add) {
  const uint64_t a = Descriptor(x);
  const uint64_t b = Descriptor(weights);
  BeginProducts();
#pragma unroll
  for (int k = 0; k < kDepthBlock; k += 32) {
#pragma unroll
    for (int slab = 0; slab < kSlabs; ++slab) {
      Multiply(sums[slab], a + (slab * kSlabRows * kDepthBlock + k) / 16, b + k / 16, add || k > 0);
    }
  }
  CommitProducts();
}

template <int kSlabs, int kSums>
__device__ __forceinline__ void WaitForSums(int (&sums)[kSlabs][kSums]) {
  WaitForProducts<0>();
#pragma unroll
  for (auto& slab : sums) Pin(slab);
}

// A slab is kSlabRows rows, and a thread holds sums for two rows of each slab. `i` numbers the
// thread's own rows from 0. RowInGroup returns where row `i` lies among the warpgroup's rows.
__device__ __forceinline__ int RowInGroup(int i) {
  const int thread = threadIdx.x % kWarpgroupSize;
  return i / 2 * kSlabRows + thread / kWarpSize * 16 + i % 2 * 8 + thread % kWarpSize / 4;
}

// FinishRow turns the sums of the thread's row `i` into results. It covers kGroups column groups,
// starting at kFirst.
template <typename Epilogue, int kFirst, int kGroups, int kSlabs, int kSums>
__device__ __forceinline__ void FinishRow(const Product& product, RowPart part,
                                          const int (&sums)[kSlabs][kSums], int i) {
  if (part.row >= product.rows) return;
  part.column += kFirst * kColumnGroup;
  Epilogue::template Apply<kGroups>(product, part, [&](int group, int k) {
    return sums[i / 2][16 * (kFirst + group) + k / 2 * 4 + i % 2 * 2 + k % 2];
  });
}

// A cluster computes one tile of the result at a time, and each of its blocks takes half of the
// tile's rows. Corner returns where this block's half of `tile` starts, with the row in `.x` and
// the column in `.y`.
template <int kRows, int kColumns>
__device__ __forceinline__ int2 Corner(const TileOrder& order, int tile) {
  static_assert(std::max(kClusterSize * kRows, kColumns) <= CodeMatrix::kOverhangRows);
  const int2 place = order.Locate(tile);
  return {(place.x * kClusterSize + Rank()) * kRows, place.y * kColumns};
}

template <typename Block>
__global__ void __cluster_dims__(kClusterSize, 1, 1) __launch_bounds__(Block::kThreads, 1)
    ProductKernel(const __grid_constant__ Product product, const __grid_constant__ TileOrder order,
                  const __grid_constant__ Staging staging) {
  static_assert(Block::kSharedBytes <= 227 * 1024);
  Block(product, order).Run(staging);
}

template <typename Block>
cudaError_t Launch(const LaunchArguments& arguments) {
  constexpr auto kKernel = ProductKernel<Block>;
  cudaError_t error = cudaFuncSetAttribute(kKernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                           Block::kSharedBytes);
  if (error != cudaSuccess) return error;
  const auto order = TileOrder::Make(arguments.product, kClusterSize * Block::kRows,
                                     Block::kColumns, arguments.band);
  cudaLaunchConfig_t launch{};
  launch.gridDim = dim3(kClusterSize * order.count());
  launch.blockDim = dim3(Block::kThreads);
  launch.dynamicSmemBytes = Block::kSharedBytes;
  launch.stream = arguments.stream;
  if (Block::kPersistent) {
    int clusters = 0;
    error = cudaOccupancyMaxActiveClusters(&clusters, kKernel, &launch);
    if (error != cudaSuccess) return error;
    launch.gridDim.x = kClusterSize * std::min(clusters, order.count());
  }
  return cudaLaunchKernelEx(&launch, kKernel, arguments.product, order, arguments.staging);
}

}  // namespace spherepow::gpu::hopper
