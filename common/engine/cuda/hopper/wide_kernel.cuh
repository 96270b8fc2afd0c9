// A kernel for matrix products with a long inner dimension. It computes the result in the largest
// tiles whose sums fit in a multiprocessor's registers.
//
// The larger a tile, the fewer bytes are moved for each multiplication, and so the less power the
// GPU draws. The kernel in persistent_kernel.cuh has two warpgroups (groups of four warps) that
// multiply, and a third that loads the operands. In this file's kernel, the sums leave no registers
// for a third warpgroup. So one of the multiplying threads does the loading, and each block
// computes only one tile. This kernel also cannot copy weights for later products (see StagingJob).
#pragma once

#include "common/engine/cuda/hopper/pipeline.cuh"

namespace spherepow::gpu::hopper {

template <typename Epilogue>
class WideBlock {
 public:
  static constexpr int kRows = 256;
  static constexpr int kColumns = 224;
  static constexpr int kStages = 3;
  static constexpr int kThreads = 2 * kWarpgroupSize;
  static constexpr int kSharedBytes = SharedBytes(kStages * (kRows + kColumns) * kDepthBlock);
  static constexpr bool kPersistent = false;

  __device__ WideBlock(const Product& product, const TileOrder& order)
      : product_(product),
        corner_(Corner<kRows, kColumns>(order, blockIdx.x / kClusterSize)),
        shared_(AlignedShared()) {}

  __device__ __forceinline__ void Run(const Staging& /*staging*/) const {
    const int row_offset = Warp() / 4 * kGroupRows;
    Ring<kStages> ring(shared_ + kStages * kStageBytes);
    Ring<kStages> ahead = ring;
    ring.Init(2);
#pragma unroll 1
    for (int block = 0; block < kStages; ++block) Load(block, ahead);

    Sums sums = {};
#pragma unroll 1
    for (int block = 0; block < DepthBlocks(); ++block, ring.Next()) {
      ring.WaitUntilFull();
      MultiplyBlock(sums, Stage(ring) + row_offset * kDepthBlock, Stage(ring) + kRowBytes, true);
      WaitForProducts<1>();
      if (block == 0) continue;
      ring.ReleasePrevious();
      Load(block - 1 + kStages, ahead);
    }
    WaitForSums(sums);
    Finish(sums, corner_.x + row_offset);
    // A block must not exit while the cluster's other block can still signal this block's barriers.
    SyncCluster();
  }

 private:
  static constexpr int kGroupRows = kRows / 2;
  static constexpr int kSlabs = kGroupRows / kSlabRows;
  static constexpr int kColumnGroups = kColumns / kColumnGroup;
  static constexpr int kRowBytes = kRows * kDepthBlock;
  static constexpr int kWeightBytes = kColumns * kDepthBlock;
  static constexpr int kStageBytes = kRowBytes + kWeightBytes;

  using Sums = int[kSlabs][kColumns / 2];

  __device__ int DepthBlocks() const { return product_.depth / kDepthBlock; }

  // A stage is one buffer of the ring (pipeline.cuh). It holds rows of the input x, and then the
  // weights.
  __device__ uint32_t Stage(const Ring<kStages>& ring) const {
    return shared_ + ring.stage() * kStageBytes;
  }

  __device__ __forceinline__ void Load(int block, Ring<kStages>& ring) const {
    if (threadIdx.x == kWarpgroupSize && block < DepthBlocks()) {
      const uint32_t full = ring.Fill(kStageBytes);
      BulkLoad(Stage(ring), product_.x.Tile(corner_.x, block), kRowBytes, full);
      LoadForBoth(Stage(ring) + kRowBytes, product_.weights.Tile(corner_.y, block), kWeightBytes,
                  full);
    }
    __syncwarp();
    ring.Next();
  }

  __device__ __forceinline__ void Finish(const Sums& sums, int row) const {
#pragma unroll
    for (int i = 0; i < 2 * kSlabs; ++i) {
      const RowPart part = RowPart::Of(product_, row + RowInGroup(i), corner_.y);
      // The row is finished in two pieces, since the free registers cannot hold all of the residual
      // values that the row's sums are added to.
      FinishRow<Epilogue, 0, 3>(product_, part, sums, i);
      FinishRow<Epilogue, 3, kColumnGroups - 3>(product_, part, sums, i);
    }
  }

  const Product& product_;
  const int2 corner_;
  const uint32_t shared_;
};

}  // namespace spherepow::gpu::hopper
