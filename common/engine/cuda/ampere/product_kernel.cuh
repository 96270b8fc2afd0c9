// A kernel that computes an int8 matrix product with mma.sync. It also runs the epilogue, which
// turns the integer sums into results.
//
// Each multiprocessor runs one block, which computes one tile of the result after another. A tile
// is cut into a grid that is two parts high and four parts wide, and each of the block's eight
// warps computes one part. Every warp both copies operands and multiplies. The operands pass
// through a ring of buffers in shared memory, called stages. The copying runs ahead of the
// multiplying and continues into the next tile, so the ring is already full when an epilogue ends.
#pragma once

#include <algorithm>

#include "common/engine/cuda/ampere/ptx.cuh"
#include "common/engine/cuda/kernels/epilogues.cuh"
#include "common/engine/cuda/kernels/fused.h"

namespace spherepow::gpu::ampere {

inline constexpr int kThreads = 8 * kWarpSize;
inline constexpr int kWarpColumns = 64;
inline constexpr int kTileColumns = 4 * kWarpColumns;

// A Tile computes kRows by kTileColumns sums. Its ring has kStages stages, and each stage holds
// kDepth codes of each row.
template <int kTileRows, int kStageDepth, int kStageCount>
struct Tile {
  static constexpr int kRows = kTileRows;
  static constexpr int kDepth = kStageDepth;
  static constexpr int kStages = kStageCount;
  static constexpr int kStageBytes = (kRows + kTileColumns) * kDepth;
  static constexpr int kSharedBytes = kStages * kStageBytes;
  static_assert(kRows % 64 == 0 && kRows <= CodeMatrix::kOverhangRows && kStages >= 2);
  static_assert(kDepth == kDepthBlock || kDepth == kDepthBlock / 2);

  // Place returns where a stage holds a 16-byte piece of a row. The rows of the input x come first,
  // and then the rows of the weights. Each row's pieces are permuted (swizzled), so that the same
  // piece of eight neighbouring rows lies in eight different sets of banks.
  static __device__ uint32_t Place(unsigned row, unsigned piece) {
    return row * kDepth + (piece ^ (row % 8 * kDepth / kDepthBlock)) * 16;
  }
};

// A Loader does one thread's share of filling the stages.
template <typename Tile>
class Loader {
  static constexpr int kPieces = Tile::kDepth / 16;
  static constexpr int kRowsAtOnce = kThreads / kPieces;
  static constexpr int kCopies = (Tile::kRows + kTileColumns) / kRowsAtOnce;

 public:
  __device__ Loader(const Product& product, const TileOrder& order)
      : product_(product), order_(order), tile_(blockIdx.x) {
    StartTile();
  }

  // The stage at address `stage` is filled in kParts parts. Copy starts the part numbered `part`.
  template <int kParts>
  __device__ __forceinline__ void Copy(uint32_t stage, int part) const {
    const uint32_t target = stage + Tile::Place(threadIdx.x / kPieces, threadIdx.x % kPieces);
    // Both operands are in CodeOrder::kTiled, so a thread's piece has the same offset in each.
    const unsigned row = threadIdx.x / kPieces;
    const unsigned piece =
        depth_ / Tile::kDepth % (kDepthBlock / Tile::kDepth) * kPieces + threadIdx.x % kPieces;
    const unsigned offset = row * kDepthBlock + (piece ^ row % 8) * 16;
#pragma unroll
    for (int i = part * kCopies / kParts; i < (part + 1) * kCopies / kParts; ++i) {
      const int first = i * kRowsAtOnce;
      const int8_t* const source = first < Tile::kRows
                                       ? x_ + offset + first * kDepthBlock
                                       : weights_ + offset + (first - Tile::kRows) * kDepthBlock;
      StartCopy(target + first * Tile::kDepth, source);
    }
  }

  // Next moves on to the next stage's operands.
  __device__ __forceinline__ void Next() {
    depth_ += Tile::kDepth;
    if (depth_ == static_cast<unsigned>(product_.depth)) {
      // After the last tile, the loader loads that tile again and the data goes unused. This way,
      // no copy has to check whether any tiles are left.
      if (tile_ + gridDim.x < order_.count()) tile_ += gridDim.x;
      return StartTile();
    }
    if (depth_ % kDepthBlock == 0) {
      x_ += product_.x.block_stride;
      weights_ += product_.weights.block_stride;
    }
  }

 private:
  __device__ __forceinline__ void StartTile() {
    const int2 place = order_.Locate(tile_);
    x_ = product_.x.Tile(place.x * Tile::kRows, 0);
    weights_ = product_.weights.Tile(place.y * kTileColumns, 0);
    depth_ = 0;
  }

  const Product& product_;
  const TileOrder& order_;
  unsigned tile_;
  // These members are the same in every thread, which saves registers.
  unsigned depth_;
  const int8_t* x_;
  const int8_t* weights_;
};

template <typename Tile, typename Epilogue>
class Block {
  static constexpr int kWarpRows = Tile::kRows / 2;
  // One instruction takes 16 rows (a slab), and 32 codes of each row (a slice). A step multiplies
  // one slice of one slab with the weights of all the warp's columns.
  static constexpr int kSlabs = kWarpRows / 16;
  static constexpr int kSlices = Tile::kDepth / 32;
  static constexpr int kSteps = kSlices * kSlabs;  // The number of steps in a stage.
  // Operands are read into registers this many steps before their use.
  static constexpr int kAhead = 2;
  // A stage's copies are spread over several steps, so that reads of shared memory do not queue
  // behind the copies. In a ring of two stages, the copies must all start in the first half of the
  // steps.
  static constexpr int kCopyingSteps = Tile::kStages == 2 ? kSteps / 2 : kSteps;

  using Sums = int[kSlabs][kWarpColumns / 8][4];
  // Both arrays have extra entries at the end, which hold the next stage's first operands.
  struct Operands {
    uint4 x[kSteps + kAhead];
    uint4 weights[kSlices + 1][kWarpColumns / 16];
  };

 public:
  __device__ Block(const Product& product, const TileOrder& order, const void* shared)
      : product_(product),
        order_(order),
        loader_(product, order),
        ring_(static_cast<uint32_t>(__cvta_generic_to_shared(shared))) {}

  __device__ __forceinline__ void Run() {
    FillRing();
    for (int tile = blockIdx.x; tile < order_.count(); tile += gridDim.x) {
      const int2 place = order_.Locate(tile);
      const int row = place.x * Tile::kRows + FirstRow();
      const int column = place.y * kTileColumns + FirstColumn();
#if __CUDA_ARCH__ < 1200  // From sm_120 on, the prefetch would cost a register that the sums need.
      Prefetch(product_.scales + min(row + Lane() * kWarpRows / kWarpSize, product_.rows - 1));
#endif
      Sums sums = {};
      Operands operands;
#pragma unroll
      for (int step = 0; step < kAhead; ++step) Read(operands, step);
#pragma unroll 1
      for (int depth = 0; depth < product_.depth; depth += Tile::kDepth) {
        MultiplyStage(sums, operands);
      }
      Finish(sums, row, column);
    }
    WaitForCopies<0>();
  }

 private:
  static __device__ int Lane() { return threadIdx.x % kWarpSize; }
  // These functions return the warp's first row and first column within a tile.
  static __device__ int FirstRow() { return threadIdx.x / kWarpSize / 4 * kWarpRows; }
  static __device__ int FirstColumn() { return threadIdx.x / kWarpSize % 4 * kWarpColumns; }

  // FillRing leaves the ring in the same state as MultiplyStage does: the first stage has arrived,
  // and the copying of the last stage has begun.
  __device__ __forceinline__ void FillRing() {
#pragma unroll 1
    for (int stage = 0; stage < Tile::kStages - 1; ++stage) {
      loader_.template Copy<1>(ring_ + stage * Tile::kStageBytes, 0);
      CommitCopies();
      loader_.Next();
    }
    WaitForCopies<Tile::kStages - 2>();
    __syncthreads();
#pragma unroll
    for (int part = 0; part < kAhead; ++part) Copy(part);
  }

  __device__ __forceinline__ void Copy(int part) const {
    if (part < kCopyingSteps) loader_.template Copy<kCopyingSteps>(ring_ + filling_, part);
    if (part == kCopyingSteps - 1) CommitCopies();
  }

  __device__ __forceinline__ void Read(Operands& operands, int step) const {
    const int lane = Lane();
    const uint32_t stage = ring_ + reading_;
    // A slice consists of two 16-byte pieces. Xoring a piece's address with `slice` moves from the
    // first slice to the wanted one, even though the pieces are swizzled.
    const uint32_t slice = step % kSteps / kSlabs * 32;
    const uint32_t x = Tile::Place(FirstRow() + lane % 16, lane / 16) ^ slice;
    operands.x[step] = LoadFragment(stage + x + step % kSlabs * 16 * Tile::kDepth);
    if (step % kSlabs != 0) return;
    const uint32_t weights =
        Tile::Place(Tile::kRows + FirstColumn() + lane / 16 * 8 + lane % 8, lane / 8 % 2) ^ slice;
#pragma unroll
    for (int i = 0; i < kWarpColumns / 16; ++i) {
      operands.weights[step / kSlabs][i] = LoadFragment(stage + weights + i * 16 * Tile::kDepth);
    }
  }

  // Once every warp has read a stage into its registers, the stage can be filled again.
  __device__ __forceinline__ void TurnRing() {
    WaitForCopies<Tile::kStages - 2>();
    __syncthreads();
    filling_ = reading_;
    reading_ =
        reading_ == Tile::kSharedBytes - Tile::kStageBytes ? 0 : reading_ + Tile::kStageBytes;
    loader_.Next();
  }

  __device__ __forceinline__ void MultiplyStage(Sums& sums, Operands& operands) {
#pragma unroll
    for (int step = 0; step < kSteps; ++step) {
      if (step + kAhead == kSteps) TurnRing();
      Read(operands, step + kAhead);
      Copy((step + kAhead) % kSteps);
#pragma unroll
      for (int j = 0; j < kWarpColumns / 8; ++j) {
        // The columns are taken forwards and backwards in turn, so that neighbouring instructions
        // always share an operand.
        const int i = step % 2 == 0 ? j : kWarpColumns / 8 - 1 - j;
        const uint4& weights = operands.weights[step / kSlabs][i / 2];
        Multiply(sums[step % kSlabs][i], operands.x[step], i % 2 == 0 ? weights.x : weights.z,
                 i % 2 == 0 ? weights.y : weights.w);
      }
    }
#pragma unroll
    for (int step = 0; step < kAhead; ++step) operands.x[step] = operands.x[kSteps + step];
#pragma unroll
    for (int i = 0; i < kWarpColumns / 16; ++i)
      operands.weights[0][i] = operands.weights[kSlices][i];
  }

  __device__ __forceinline__ void Finish(const Sums& sums, int first_row, int column) const {
    RowPart parts[2 * kSlabs];
#pragma unroll
    for (int i = 0; i < 2 * kSlabs; ++i) {
      parts[i] = RowPart::Of(product_, first_row + 8 * i + Lane() / 4, column);
    }
#pragma unroll
    for (int i = 0; i < 2 * kSlabs; ++i) {
      if (parts[i].row >= product_.rows) continue;
      Epilogue::template Apply<kWarpColumns / kColumnGroup>(
          product_, parts[i],
          [&](int group, int k) { return sums[i / 2][4 * group + k / 2][i % 2 * 2 + k % 2]; });
    }
  }

  const Product& product_;
  const TileOrder& order_;
  Loader<Tile> loader_;
  const uint32_t ring_;
  // These are the byte offsets of two stages within the ring: the stage that is being read, and the
  // stage that is being filled.
  uint32_t reading_ = 0;
  uint32_t filling_ = Tile::kSharedBytes - Tile::kStageBytes;
};

template <typename Tile, typename Epilogue>
__global__ void __launch_bounds__(kThreads, 1)
    ProductKernel(const __grid_constant__ Product product,
                  const __grid_constant__ TileOrder order) {
  extern __shared__ __align__(kDepthBlock) uint8_t shared[];
  Block<Tile, Epilogue>(product, order, shared).Run();
}

template <typename Tile, typename Epilogue>
cudaError_t Launch(const LaunchArguments& arguments) {
  constexpr auto kKernel = ProductKernel<Tile, Epilogue>;
  const cudaError_t error = cudaFuncSetAttribute(
      kKernel, cudaFuncAttributeMaxDynamicSharedMemorySize, Tile::kSharedBytes);
  if (error != cudaSuccess) return error;
  const auto order = TileOrder::Make(arguments.product, Tile::kRows, kTileColumns, arguments.band);
  const int blocks = std::min(arguments.multiprocessors, order.count());
  kKernel<<<blocks, kThreads, Tile::kSharedBytes, arguments.stream>>>(arguments.product, order);
  return cudaGetLastError();
}

}  // namespace spherepow::gpu::ampere
