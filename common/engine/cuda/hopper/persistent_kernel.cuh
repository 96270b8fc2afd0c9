// A kernel that computes an int8 product of the input x with weights. It also runs the epilogue,
// which turns the integer sums into results. The operands pass through a ring of buffers in shared
// memory, called stages. Thread blocks work in pairs, called clusters. See pipeline.cuh for both.
//
// Each multiprocessor runs one thread block, which computes one tile of the result after another.
// The product's inner dimension is called its depth. The operands are cut along it into depth
// blocks, each with kDepthBlock codes of every row. One thread loads the depth blocks into the
// ring, and two warpgroups of four warps multiply them. Meanwhile three spare warps copy the
// weights that later products need (see StagingJob).
//
// The GPU runs at its power limit, so moving fewer bytes lets its clock run faster. If all of a
// thread block's tiles use the same rows of x, one tile takes the depth blocks from first to last,
// the next tile from last to first, and so on. Each tile can then start with the part of x that the
// previous tile left in shared memory.
#pragma once

#include <algorithm>

#include "common/engine/cuda/hopper/pipeline.cuh"
#include "common/engine/cuda/kernels/staging.cuh"

namespace spherepow::gpu::hopper {

enum class Schedule {
  kTogether,  // The two warpgroups work on one tile, and use the same loaded weights.
  kInTurns,   // Each warpgroup has its own tile. One runs its epilogue while the other multiplies.
};

// Each warpgroup computes kGroupRows by kColumns sums. Shared memory holds kStages depth blocks of
// the weights, and has kRowSlots slots for depth blocks of x. If kRowSlots exceeds kStages, some of
// x can be kept from one tile to the next.
template <typename Epilogue, int kGroupRows, int kTileColumns, int kStages, int kRowSlots,
          Schedule kSchedule>
class PersistentBlock {
  static constexpr bool kInTurns = kSchedule == Schedule::kInTurns;
  static constexpr int kGroupsOnTile = kInTurns ? 1 : 2;
  static constexpr int kTilesAtOnce = kInTurns ? 2 : 1;
  static constexpr int kSlabs = kGroupRows / kSlabRows;
  static constexpr int kRowBytes = kGroupsOnTile * kGroupRows * kDepthBlock;
  static constexpr int kWeightBytes = kTileColumns * kDepthBlock;
  static constexpr int kOperandBytes = kRowSlots * kRowBytes + kStages * kWeightBytes;

  static_assert(kTileColumns % (kColumnGroup * Epilogue::kGroupsAtOnce) == 0);
  // Each stage of weights is loaded together with a slot of x. This condition ensures that the slot
  // is free whenever the stage is.
  static_assert(kRowSlots >= kStages);

  using Sums = int[kSlabs][kTileColumns / 2];

 public:
  static constexpr int kRows = kGroupsOnTile * kGroupRows;
  static constexpr int kColumns = kTileColumns;
  static constexpr int kThreads = 3 * kWarpgroupSize;
  static constexpr int kSharedBytes = SharedBytes(kOperandBytes);
  static constexpr bool kPersistent = true;

  __device__ PersistentBlock(const Product& product, const TileOrder& order)
      : product_(product),
        order_(order),
        shared_(AlignedShared()),
        keeps_rows_(kRowSlots > kStages && order.band == order.down &&
                    TileStep() % order.down == 0) {}

  __device__ __forceinline__ void Run(const Staging& staging) const {
    // A multiprocessor has 512 × 128 registers, and a warpgroup has 128 threads. So the registers
    // per thread of the three warpgroups may add up to at most 512.
    constexpr int kLoadingRegisters = 40;
    constexpr int kComputingRegisters = 232;

    MakeRing().Init(kGroupsOnTile);
    if (const int warp = Warp(); warp < 4) {
      GiveUpRegisters<kLoadingRegisters>();
      if (warp > 0) {
        StageShare<2>(staging, blockIdx.x * 3 + warp - 1, gridDim.x * 3);
      } else if (threadIdx.x == 0) {
        Load();
      }
      __syncwarp();
      // A block must not exit while the cluster's other block can still signal this block's
      // barriers.
      SyncCluster();
    } else {
      ClaimRegisters<kComputingRegisters>();
      Compute(warp / 4 - 1);
      SyncCluster();
    }
  }

 private:
  static __device__ int FirstTile() { return blockIdx.x / kClusterSize; }
  static __device__ int TileStep() { return gridDim.x / kClusterSize; }
  __device__ int DepthBlocks() const { return product_.depth / kDepthBlock; }

  // DepthBlock returns which depth block a tile multiplies in its step number `step`. `turn`
  // numbers this thread block's tiles from 0.
  __device__ int DepthBlock(int turn, int step) const {
    return keeps_rows_ && turn % 2 == 1 ? DepthBlocks() - 1 - step : step;
  }

  __device__ uint32_t Rows(int block, int stage) const {
    return shared_ + (keeps_rows_ ? static_cast<unsigned>(block) % kRowSlots : stage) * kRowBytes;
  }
  __device__ uint32_t Weights(int stage) const {
    return shared_ + kRowSlots * kRowBytes + stage * kWeightBytes;
  }
  __device__ Ring<kStages> MakeRing() const { return Ring<kStages>(shared_ + kOperandBytes); }

  __device__ __forceinline__ void Load() const {
    Ring ring = MakeRing();
    for (int tile = FirstTile(), turn = 0; tile < order_.count(); tile += TileStep(), ++turn) {
      const int2 corner = Corner<kRows, kColumns>(order_, tile);
      const int kept = keeps_rows_ && turn > 0 ? kRowSlots : 0;
#pragma unroll 1
      for (int step = 0; step < DepthBlocks(); ++step, ring.Next()) {
        const int block = DepthBlock(turn, step);
        const uint32_t full = ring.Fill(kWeightBytes + (step < kept ? 0 : kRowBytes));
        LoadForBoth(Weights(ring.stage()), product_.weights.Tile(corner.y, block), kWeightBytes,
                    full);
        if (step < kept) continue;
        BulkLoad(Rows(block, ring.stage()), product_.x.Tile(corner.x, block), kRowBytes, full);
      }
    }
  }

  // Each multiplying warpgroup runs Compute. `group` is 0 or 1.
  __device__ __forceinline__ void Compute(int group) const {
    const int row_offset = kInTurns ? 0 : group * kGroupRows;
    Ring ring = MakeRing();
    int turn = kInTurns ? group : 0;
    ring.Skip(turn * DepthBlocks());
    // The sums need an initial value. Without one, ptxas 12 waits for each product before it starts
    // the next (its warning C7515).
    Sums sums = {};
    for (int tile = FirstTile() + turn * TileStep(); tile < order_.count();
         tile += kTilesAtOnce * TileStep(), turn += kTilesAtOnce) {
      const int2 corner = Corner<kRows, kColumns>(order_, tile);
      RowPart parts[2 * kSlabs];
#pragma unroll
      for (int i = 0; i < 2 * kSlabs; ++i) {
        parts[i] = RowPart::Of(product_, corner.x + row_offset + RowInGroup(i), corner.y);
      }

      // The ring's barriers only distinguish odd laps from even laps. A warpgroup that waited on
      // them before its turn could mistake an earlier lap for its own.
      if (kInTurns && turn > 0) TakeTurn(1 + group);
#pragma unroll 1
      for (int step = 0; step < DepthBlocks(); ++step, ring.Next()) {
        const uint32_t x = Rows(DepthBlock(turn, step), ring.stage()) + row_offset * kDepthBlock;
        ring.WaitUntilFull();
        MultiplyBlock(sums, x, Weights(ring.stage()), step > 0);
        WaitForProducts<1>();
        if (step > 0) ring.ReleasePrevious();
      }
      if (kInTurns && tile + TileStep() < order_.count()) PassTurn(2 - group);
      WaitForSums(sums);
      ring.ReleasePrevious();
      if (kInTurns) ring.Skip(DepthBlocks());

#pragma unroll
      for (int i = 0; i < 2 * kSlabs; ++i) {
        FinishRow<Epilogue, 0, kColumns / kColumnGroup>(product_, parts[i], sums, i);
      }
    }
  }

  const Product& product_;
  const TileOrder& order_;
  const uint32_t shared_;
  const bool keeps_rows_;  // Whether all of the block's tiles have the same rows.
};

}  // namespace spherepow::gpu::hopper
