// A kernel that computes an int8 product of the input x with weights. It also runs the epilogue,
// which turns the integer sums into results. pipeline.cuh explains clusters, stages and the ring.
//
// Each multiprocessor runs one thread block, which computes one tile of the result after another.
// The operands are taken in blocks of depth, each with kDepthBlock codes of every row. One thread
// loads them into the ring, and two warpgroups multiply them. Meanwhile three spare warps copy the
// weights that later products need (see StagingJob).
//
// The GPU runs at its power limit, so moving fewer bytes lets its clock run faster. If all of a
// thread block's tiles use the same rows of x, the tiles go through the depth forwards and
// backwards in turn. Each tile can then start with the part of x that the previous tile left in
// shared memory.
#pragma once

#include <algorithm>

#include "common/engine/cuda/hopper/pipeline.cuh"
#include "common/engine/cuda/kernels/staging.cuh"

namespace spherepow::gpu::hopper {

enum class Schedule {
  kTogether,  // The two warpgroups work on one tile, and use the same loaded weights.
  kInTurns,   // Each warpgroup has its own tile. One runs its epilogue while the other multiplies.
};

// Each warpgroup computes kGroupRows by kColumns sums. Shared memory holds kStages blocks of depth
// of the weights, and kRowSlots blocks of x. If kRowSlots is the larger, some blocks of x are kept
// from one tile to the next.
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
    // A multiprocessor has 512 registers for each thread of a warpgroup.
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

  // DepthBlock returns which block of depth is multiplied in step `step` of tile number `turn`.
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

      // The ring's barriers only distinguish odd laps from even laps. So a warpgroup must not wait
      // on them before its own turn has come.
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
