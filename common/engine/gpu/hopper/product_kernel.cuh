// The persistent int8 product with its epilogue fused in.
//
// Each multiprocessor runs one block, which takes tile after tile. One thread loads blocks of depth
// into a ring of stages; two warpgroups multiply them and finish the sums straight from
// their registers; and three spare warps stage the weights that a later product needs.
//
// The GPU runs at its power limit, so every byte that is not moved buys clock rate. Hence clusters
// share their loads, and a block whose tiles all have the same rows goes through the depth forwards
// and backwards in turn: each tile starts with the blocks of x that the one before it ended with.
#pragma once

#include <algorithm>
#include <tuple>

#include "common/engine/gpu/hopper/config.h"
#include "common/engine/gpu/hopper/ptx.cuh"
#include "common/engine/gpu/kernels/epilogues.cuh"
#include "common/engine/gpu/kernels/staging.cuh"

namespace spherepow::gpu::hopper {

inline constexpr int kWarpgroupSize = 128;
inline constexpr int kThreads = 3 * kWarpgroupSize;

// The clusters' tiles, numbered in the order in which they are taken.
struct TileOrder {
  int down;
  int across;
  int band;
  bool keeps_rows;  // Whether all of a cluster's tiles have the same rows.

  __host__ __device__ int count() const { return down * across; }

  // The tile's place: x down and y across.
  __device__ int2 Locate(int tile) const {
    const int top = tile / (band * across) * band;
    const int height = min(band, down - top);
    const int in_band = tile - top * across;
    return {top + in_band % height, in_band / height};
  }
};

// A stage of the ring, and whether an odd number of laps lies behind it.
template <int kStages>
struct RingPlace {
  int stage = 0;
  uint32_t parity = 0;

  __device__ void Next() {
    if (++stage == kStages) {
      stage = 0;
      parity ^= 1;
    }
  }
  __device__ void Skip(int steps) {
    stage += steps;
    parity ^= stage / kStages % 2;
    stage %= kStages;
  }
};

// Config is a type with a TileConfig `value`.
template <typename Config, typename Epilogue>
class Block {
  static constexpr int kStages = Config::value.stages;
  static constexpr int kRowSlots = Config::value.row_slots;
  static constexpr int kTileRows = Config::value.tile_rows();
  static constexpr int kTileColumns = Config::value.tile_columns;
  static constexpr int kGroupRows = Config::value.group_rows;
  static constexpr int kClusterSize = Config::value.cluster_size();
  static constexpr int kClusterRows = Config::value.cluster_rows();
  static constexpr int kClusterColumns = Config::value.cluster_columns();
  static constexpr int kReadingWarps = 4 * Config::value.groups_on_tile() * kClusterSize;
  static constexpr int kDown = Config::value.cluster_down;
  static constexpr int kAcross = Config::value.cluster_across;
  static constexpr bool kInTurns = Config::value.schedule == Schedule::kInTurns;
  static constexpr int kTilesAtOnce = kInTurns ? 2 : 1;
  static constexpr int kSlabs = kGroupRows / 64;  // One instruction multiplies 64 rows.
  static constexpr int kRowBytes = kTileRows * kDepthBlock;
  static constexpr int kWeightBytes = kTileColumns * kDepthBlock;

  static_assert(kTileColumns % (kColumnGroup * Epilogue::kGroupsAtOnce) == 0);
  static_assert(std::max(kClusterRows, kClusterColumns) <= CodeMatrix::kOverhangRows);
  // So a slot is free whenever the stage that is loaded with it is.
  static_assert(kRowSlots >= kStages);
  static_assert(kWeightBytes % 1024 == 0 && Config::value.shared_bytes() <= 227 * 1024);

  using Place = RingPlace<kStages>;
  using Sums = int[kSlabs][kTileColumns / 2];

 public:
  __device__ Block(const Product& product, const TileOrder& order, const void* shared)
      : product_(product),
        order_(order),
        ring_((static_cast<uint32_t>(__cvta_generic_to_shared(shared)) + 1023) & ~1023U) {}

  __device__ void InitBarriers() const {
    for (int stage = 0; stage < kStages; ++stage) {
      InitBarrier(Full(stage), 1);
      InitBarrier(Free(stage), kReadingWarps);
    }
    PublishBarriers();
  }

  // Run by one thread.
  __device__ void Load() const {
    Place place;
    for (int tile = FirstTile(), turn = 0; tile < order_.count(); tile += TileStep(), ++turn) {
      const int2 corner = Corner(tile);
      const int8_t* const x = product_.x.data + int64_t{corner.x} * kDepthBlock;
      const int8_t* const weights = product_.weights.data + int64_t{corner.y} * kDepthBlock;
      const int kept = order_.keeps_rows && turn > 0 ? kRowSlots : 0;
#pragma unroll 1
      for (int step = 0; step < DepthBlocks(); ++step, place.Next()) {
        const int block = DepthBlock(step, Backwards(turn));
        const uint32_t full = Full(place.stage);
        Wait(Free(place.stage), place.parity ^ 1);
        ArriveExpecting(full, kWeightBytes + (step < kept ? 0 : kRowBytes));
        LoadShare<kWeightBytes, kDown, 1>(Weights(place.stage),
                                          weights + block * product_.weights.block_stride, full);
        if (step < kept) continue;
        LoadShare<kRowBytes, kAcross, kDown>(Rows(block, place.stage),
                                             x + block * product_.x.block_stride, full);
      }
    }
  }

  // Run by each of the multiplying warpgroups, numbered from 0.
  __device__ void Compute(int group) const {
    const int row_offset = kInTurns ? 0 : group * kGroupRows;
    const int thread = threadIdx.x % kWarpgroupSize;
    Place place;
    int tile = FirstTile();
    if (kInTurns && group == 1) {
      tile += TileStep();
      place.Skip(DepthBlocks());
    }
    for (int turn = kInTurns ? group : 0; tile < order_.count();
         tile += kTilesAtOnce * TileStep(), turn += kTilesAtOnce) {
      const bool backwards = Backwards(turn);
      const int2 corner = Corner(tile);
      RowPart parts[kSlabs][2];
#pragma unroll
      for (int i = 0; i < 2 * kSlabs; ++i) {
        const int row = corner.x + row_offset + i / 2 * 64 + thread / kWarpSize * 16 + i % 2 * 8 +
                        thread % kWarpSize / 4;
        parts[i / 2][i % 2] = {row, corner.y, thread % 4,
                               product_.scales[min(row, product_.rows - 1)]};
      }

      // A barrier tells only odd laps from even, so a warpgroup must not wait on one early.
      if (kInTurns && turn > 0) TakeTurn(1 + group);
      Sums sums;
      const int last_stage = StartProducts(sums, row_offset, backwards, place);
      if (kInTurns && tile + TileStep() < order_.count()) PassTurn(2 - group);
      WaitForProducts<0>();
      Release(last_stage);
      if (kInTurns) place.Skip(DepthBlocks());

#pragma unroll
      for (int slab = 0; slab < kSlabs; ++slab) {
        Pin(sums[slab]);
#pragma unroll
        for (int r = 0; r < 2; ++r) {
          if (parts[slab][r].row >= product_.rows) continue;
          Epilogue::template Apply<kTileColumns / kColumnGroup>(
              product_, parts[slab][r], [&](int column_group, int i) {
                return sums[slab][16 * column_group + i / 2 * 4 + 2 * r + i % 2];
              });
        }
      }
    }
  }

 private:
  static __device__ int Rank() { return blockIdx.x % kClusterSize; }
  static __device__ int FirstTile() { return blockIdx.x / kClusterSize; }
  static __device__ int TileStep() { return gridDim.x / kClusterSize; }
  __device__ int DepthBlocks() const { return product_.depth / kDepthBlock; }

  __device__ bool Backwards(int turn) const { return order_.keeps_rows && turn % 2 == 1; }
  __device__ int DepthBlock(int step, bool backwards) const {
    return backwards ? DepthBlocks() - 1 - step : step;
  }

  __device__ uint32_t Rows(int block, int stage) const {
    return ring_ +
           (order_.keeps_rows ? static_cast<unsigned>(block) % kRowSlots : stage) * kRowBytes;
  }
  __device__ uint32_t Weights(int stage) const {
    return ring_ + kRowSlots * kRowBytes + stage * kWeightBytes;
  }
  // A phase of Full ends when the stage is loaded; one of Free when the whole cluster has read it.
  __device__ uint32_t Full(int stage) const { return Weights(kStages) + 16 * stage; }
  __device__ uint32_t Free(int stage) const { return Full(stage) + 8; }

  // This block's first row (x) and column (y) in a cluster's tile.
  __device__ int2 Corner(int tile) const {
    const int2 place = order_.Locate(tile);
    return {place.x * kClusterRows + Rank() % kDown * kTileRows,
            place.y * kClusterColumns + Rank() / kDown * kTileColumns};
  }

  // Loads this block's part of an operand that kSharers blocks need, whose ranks are kApart apart.
  template <int kBytes, int kSharers, int kApart>
  static __device__ void LoadShare(uint32_t target, const int8_t* source, uint32_t full) {
    if constexpr (kSharers == 1) {
      BulkLoad(target, source, kBytes, full);
    } else {
      constexpr int kPart = kBytes / kSharers;
      constexpr int kRanks = ((1 << kSharers * kApart) - 1) / ((1 << kApart) - 1);
      const int part = Rank() / kApart % kSharers;
      BulkLoadForAll(target + part * kPart, source + part * kPart, kPart, full,
                     kRanks << (Rank() - part * kApart));
    }
  }

  __device__ void Release(int stage) const {
    if (const int lane = threadIdx.x % kWarpSize; lane < kClusterSize) ArriveAt(Free(stage), lane);
  }

  // Starts all of a tile's products. Returns the stage that the last of them is still reading.
  __device__ __forceinline__ int StartProducts(Sums& sums, int row_offset, bool backwards,
                                               Place& place) const {
    int previous = 0;
#pragma unroll 1
    for (int step = 0; step < DepthBlocks(); ++step, place.Next()) {
      const uint64_t x =
          Descriptor(Rows(DepthBlock(step, backwards), place.stage) + row_offset * kDepthBlock);
      const uint64_t weights = Descriptor(Weights(place.stage));
      Wait(Full(place.stage), place.parity);
      BeginProducts();
#pragma unroll
      for (int k = 0; k < kDepthBlock; k += 32) {
#pragma unroll
        for (int slab = 0; slab < kSlabs; ++slab) {
          Multiply(sums[slab], x + (slab * 64 * kDepthBlock + k) / 16, weights + k / 16,
                   k > 0 || step > 0);
        }
      }
      CommitProducts();
      WaitForProducts<1>();
      if (step > 0) Release(previous);
      previous = place.stage;
    }
    return previous;
  }

  const Product& product_;
  const TileOrder& order_;
  const uint32_t ring_;
};

template <typename Config, typename Epilogue>
__global__ void __launch_bounds__(kThreads, 1)
    ProductKernel(const __grid_constant__ Product product, const __grid_constant__ TileOrder order,
                  const __grid_constant__ Staging staging) {
  // A multiprocessor has 512 registers for each thread of a warpgroup.
  constexpr int kLoadingRegisters = 40;
  constexpr int kComputingRegisters = 232;

  extern __shared__ uint8_t shared[];
  const Block<Config, Epilogue> block(product, order, shared);
  if (threadIdx.x == 0) block.InitBarriers();
  SyncCluster();

  // The shuffle tells the compiler that the value is the same across a warp.
  const int warp = __shfl_sync(kWholeWarp, threadIdx.x / kWarpSize, 0);
  if (warp < 4) {
    GiveUpRegisters<kLoadingRegisters>();
    if (warp > 0) {
      StageShare<2>(staging, blockIdx.x * 3 + warp - 1, gridDim.x * 3);
    } else if (threadIdx.x == 0) {
      block.Load();
    }
    __syncwarp();
    // A block must outlast its partner's arrivals at its barriers.
    SyncCluster();
  } else {
    ClaimRegisters<kComputingRegisters>();
    block.Compute(warp / 4 - 1);
    SyncCluster();
  }
}

template <typename Config, typename Epilogue>
cudaError_t Launch(const LaunchArguments& arguments) {
  constexpr TileConfig kConfig = Config::value;
  constexpr auto kKernel = ProductKernel<Config, Epilogue>;
  cudaError_t error = cudaFuncSetAttribute(kKernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                           kConfig.shared_bytes());
  if (error != cudaSuccess) return error;
  cudaLaunchAttribute cluster{};
  cluster.id = cudaLaunchAttributeClusterDimension;
  cluster.val.clusterDim = {kConfig.cluster_size(), 1, 1};
  cudaLaunchConfig_t launch{.gridDim = dim3(kConfig.cluster_size()),
                            .blockDim = dim3(kThreads),
                            .dynamicSmemBytes = kConfig.shared_bytes(),
                            .stream = arguments.stream,
                            .attrs = &cluster,
                            .numAttrs = 1};
  int clusters = 0;
  error = cudaOccupancyMaxActiveClusters(&clusters, kKernel, &launch);
  if (error != cudaSuccess) return error;

  const int down = CeilDiv(arguments.product.rows, kConfig.cluster_rows());
  const int across = CeilDiv(arguments.product.columns, kConfig.cluster_columns());
  clusters = std::min(clusters, down * across);
  const TileOrder order{.down = down,
                        .across = across,
                        .band = std::min(arguments.band, down),
                        .keeps_rows = kConfig.row_slots > kConfig.stages &&
                                      arguments.band >= down && clusters % down == 0};
  launch.gridDim.x *= clusters;
  return cudaLaunchKernelEx(&launch, kKernel, arguments.product, order, arguments.staging);
}

// nvcc cannot launch a kernel that has a structure among its template arguments.
template <int kGroupRows, int kColumns, int kStages, int kRowSlots, Schedule kSchedule, int kDown,
          int kAcross>
struct ConfigType {
  static constexpr TileConfig value{kGroupRows, kColumns, kStages, kRowSlots,
                                    kSchedule,  kDown,    kAcross};
};

// Compiles the kernel for a kind of product and a config.
template <ProductKind kKind, TileConfig kConfig>
constexpr Kernel Compile() {
  using Config =
      ConfigType<kConfig.group_rows, kConfig.tile_columns, kConfig.stages, kConfig.row_slots,
                 kConfig.schedule, kConfig.cluster_down, kConfig.cluster_across>;
  using Epilogue =
      std::tuple_element_t<static_cast<int>(kKind),
                           std::tuple<QkvEpilogue, OutEpilogue, HiddenEpilogue, DownEpilogue>>;
  return {kKind, kConfig, Launch<Config, Epilogue>};
}

}  // namespace spherepow::gpu::hopper
