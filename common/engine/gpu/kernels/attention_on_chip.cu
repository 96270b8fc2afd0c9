// One block for each head of each nonce. It quantises the head's keys and values into shared
// memory; then each warp takes 16 queries at a time over them twice, first for each row's best
// score and then for the weights and their sum with the values.
//
// In a 16×8×32 product, thread 4g + q holds eight bytes of row g of each operand, and columns 2q
// and 2q + 1 of rows g and g + 8 of the result. Sums have no order, so we choose which dimensions
// and keys those stand for: a thread always handles eight neighbouring dimensions.
#include <algorithm>
#include <climits>

#include "common/engine/gpu/device_math.cuh"
#include "common/engine/gpu/kernels/attention.h"

namespace spherepow::gpu {
namespace {

constexpr int kMostWarps = 8;
constexpr int kTileRows = 16;
constexpr int kBlock = 32;  // Keys in a block, and dimensions in a slice.

using Fragment = int[4];

__device__ __forceinline__ void MultiplyAdd(Fragment& sums, uint2 top, uint2 bottom, uint2 b) {
  asm("mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
      : "r"(top.x), "r"(bottom.x), "r"(top.y), "r"(bottom.y), "r"(b.x), "r"(b.y));
}

__device__ __forceinline__ void Prefetch(const void* address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

template <typename T, typename Combine>
__device__ __forceinline__ T OverRow(T value, Combine combine) {
  value = combine(value, __shfl_xor_sync(kWholeWarp, value, 1));
  return combine(value, __shfl_xor_sync(kWholeWarp, value, 2));
}

// kSlices is padded_head / 32. kWide says that head_dim is a multiple of 4, so that a head's rows
// are 8-byte aligned.
template <int kSlices, bool kWide>
class Head {
 public:
  __device__ Head(const Sizes& sizes, const AttentionArguments& arguments, uint2* shared)
      : sizes_(sizes),
        qkv_stride_(arguments.qkv.stride),
        result_stride_(arguments.result.stride),
        blocks_(CeilDiv(sizes.seq_len, kBlock)),
        key_codes_(shared),
        value_codes_(shared + blocks_ * kSlices * kBlock * 4) {
    const int head = blockIdx.x % sizes.n_heads;
    const int64_t first_row = int64_t{blockIdx.x / sizes.n_heads} * sizes.seq_len;
    const Half* const row = arguments.qkv.Row(first_row) + q_ * kRun;
    const int kv_column = head / (sizes.n_heads / sizes.n_kv_heads) * sizes.head_dim;
    queries_ = row + head * sizes.head_dim;
    keys_ = row + sizes.key_column() + kv_column;
    values_ = row + sizes.value_column() + kv_column;
    result_ = arguments.result.Row(first_row) + head * sizes.head_dim + q_ * kRun;
    rotation_ = reinterpret_cast<const float4*>(arguments.rotation) + q_ * 2;
  }

  __device__ void QuantiseKeysAndValues() {
    // A warp's first piece ends one sweep and starts the next, so it is loaded once. On mainnet it
    // is the only one.
    const int warp = threadIdx.x / kWarpSize;
    const auto sweep_the_rest = [&](auto visit) {
#pragma unroll 1
      for (int i = 1;; ++i) {
        const int block = warp + i / kSlices * (blockDim.x / kWarpSize);
        if (block >= blocks_) break;
        visit(block, i % kSlices, LoadPiece(block, i % kSlices));
      }
    };
    for (int t = threadIdx.x / 4; t < sizes_.seq_len; t += blockDim.x / 4) {
      if (InHead(t, 0, 0)) Prefetch(queries_ + int64_t{t} * qkv_stride_);
    }

    float largest_key = 0;
    __half2 largest_values{};
    const auto measure = [&](int, int, const Piece& piece) {
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        largest_key = Largest(piece.keys[i], largest_key);
        const uint4& halves = piece.values[i];
#pragma unroll
        for (const uint32_t pair : {halves.x, halves.y, halves.z, halves.w}) {
          largest_values = __hmax2(largest_values, __habs2(BitCast<__half2>(pair)));
        }
      }
    };
    sweep_the_rest(measure);
    const Piece first = LoadPiece(warp, 0);
    measure(warp, 0, first);
    __shared__ float scratch[2][kWarpSize];
    largest_key_ = BlockLargest(largest_key, scratch[0]);
    largest_value_ =
        BlockLargest(fmaxf(__low2float(largest_values), __high2float(largest_values)), scratch[1]);

    const float key_inverse = InverseScale(largest_key_);
    const float value_inverse = InverseScale(largest_value_);
    const auto quantise = [&](int block, int slice, const Piece& piece) {
      Run values[4];
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        Operand(key_codes_, block, slice)[MyKey(0, i) * 4 + q_] =
            QuantiseRun(piece.keys[i], key_inverse);
        values[i] = UnpackRun(piece.values[i]);
      }
      // Transposed, with dimension 8q + d in the row that puts it in thread q's results.
      auto* const words = reinterpret_cast<uint32_t*>(Operand(value_codes_, block, slice));
#pragma unroll
      for (int d = 0; d < kRun; ++d) {
        words[(d / 2 * 8 + q_ * 2 + d % 2) * 8 + g_] =
            PackCodes(values[0].at[d] * value_inverse, values[1].at[d] * value_inverse,
                      values[2].at[d] * value_inverse, values[3].at[d] * value_inverse);
      }
    };
    quantise(warp, 0, first);
    sweep_the_rest(quantise);
    __syncthreads();
  }

  __device__ void AttendTile(int tile) const {
    const int top = tile * kTileRows + g_;
    const int diagonal = tile * kTileRows / kBlock;
    Tile state;
#pragma unroll
    for (int r = 0; r < 2; ++r) {
      state.score_scale[r] = QuantiseQuery(top + 8 * r, state.queries[r]);
      state.last_key[r] = (top + 8 * r) % kBlock - 2 * q_;
    }

    int best[2] = {INT_MIN, INT_MIN};
    for (int block = 0; block < diagonal; ++block) FindBest<false>(state, block, best);
    FindBest<true>(state, diagonal, best);
#pragma unroll
    for (int r = 0; r < 2; ++r) {
      state.start[r] = -OverRow(best[r], [](int a, int b) { return max(a, b); });
    }

    Fragment sums[kSlices][4] = {};
    int weight_sums[2] = {};
    for (int block = 0; block < diagonal; ++block) Mix<false>(state, block, sums, weight_sums);
    Mix<true>(state, diagonal, sums, weight_sums);

#pragma unroll
    for (int r = 0; r < 2; ++r) {
      const float scale =
          MixScale(largest_value_, OverRow(weight_sums[r], [](int a, int b) { return a + b; }));
#pragma unroll
      for (int slice = 0; slice < kSlices; ++slice) {
        Run run;
#pragma unroll
        for (int d = 0; d < kRun; ++d)
          run.at[d] = Project(sums[slice][d / 2][2 * r + d % 2], scale);
        Store(top + 8 * r, slice, PackRunHalves(run));
      }
    }
  }

 private:
  // A thread's part of 16 queries: rows g and g + 8.
  struct Tile {
    uint2 queries[2][kSlices];
    float score_scale[2];
    int start[2] = {};  // What the scores' sums start from.
    int last_key[2];    // The last visible key of the diagonal block, less this thread's first.
  };

  // A thread's part of one slice of a block: four rotated keys, and their values as halves.
  struct Piece {
    Run keys[4];
    uint4 values[4];
  };

  __device__ Piece LoadPiece(int block, int slice) const {
    Piece piece;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      piece.keys[i] = LoadRotated(keys_, MyKey(block, i), slice);
      piece.values[i] = Load(values_, MyKey(block, i), slice);
    }
    return piece;
  }

  // The four keys whose weights Mix packs into word g of a row.
  __device__ int MyKey(int block, int i) const {
    return block * kBlock + g_ % 2 * 16 + g_ / 2 * 2 + i / 2 * 8 + i % 2;
  }

  // 32 rows of 32 bytes.
  static __device__ uint2* Operand(uint2* codes, int block, int slice) {
    return codes + (block * kSlices + slice) * kBlock * 4;
  }

  __device__ bool InHead(int t, int slice, int d) const {
    return t < sizes_.seq_len && slice * kBlock + q_ * kRun + d < sizes_.head_dim;
  }

  // Zeros past the head's edges.
  __device__ uint4 Load(const Half* head, int t, int slice) const {
    const Half* const source = head + int64_t{t} * qkv_stride_ + slice * kBlock;
    if constexpr (kWide) {
      const auto* const pieces = reinterpret_cast<const uint2*>(source);
      const uint2 low = InHead(t, slice, 0) ? __ldg(pieces) : uint2{};
      const uint2 high = InHead(t, slice, 4) ? __ldg(pieces + 1) : uint2{};
      return {low.x, low.y, high.x, high.y};
    } else {
      const auto pair = [&](int i) {
        return InHead(t, slice, 2 * i) ? __ldg(reinterpret_cast<const uint32_t*>(source) + i) : 0;
      };
      return {pair(0), pair(1), pair(2), pair(3)};
    }
  }

  __device__ void Store(int t, int slice, uint4 halves) const {
    Half* const target = result_ + int64_t{t} * result_stride_ + slice * kBlock;
    if constexpr (kWide) {
      if (InHead(t, slice, 0)) reinterpret_cast<uint2*>(target)[0] = {halves.x, halves.y};
      if (InHead(t, slice, 4)) reinterpret_cast<uint2*>(target)[1] = {halves.z, halves.w};
    } else {
      const uint32_t pairs[4] = {halves.x, halves.y, halves.z, halves.w};
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        if (InHead(t, slice, 2 * i)) reinterpret_cast<uint32_t*>(target)[i] = pairs[i];
      }
    }
  }

  __device__ Run LoadRotated(const Half* head, int t, int slice) const {
    Run run = UnpackRun(Load(head, t, slice));
    const float4* const turns = rotation_ + (min(t, sizes_.seq_len - 1) * kSlices + slice) * 8;
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      const float4 turn = __ldg(turns + i);
      float* const x = run.at + 4 * i;
      const Pair low = Rotate({x[0], x[1]}, {turn.x, turn.y});
      const Pair high = Rotate({x[2], x[3]}, {turn.z, turn.w});
      x[0] = low.first, x[1] = low.second, x[2] = high.first, x[3] = high.second;
    }
    return run;
  }

  // Returns the row's ScoreScale.
  __device__ float QuantiseQuery(int t, uint2 (&codes)[kSlices]) const {
    Run runs[kSlices];
    float largest = 0;
#pragma unroll
    for (int slice = 0; slice < kSlices; ++slice) {
      runs[slice] = LoadRotated(queries_, t, slice);
      largest = Largest(runs[slice], largest);
    }
    largest = OverRow(largest, [](float a, float b) { return fmaxf(a, b); });
    const float inverse = InverseScale(largest);
#pragma unroll
    for (int slice = 0; slice < kSlices; ++slice) codes[slice] = QuantiseRun(runs[slice], inverse);
    return ScoreScale(largest, largest_key_, sizes_.head_factor);
  }

  // scores[j][2r + e] is that of row g + 8r with key 8j + 2q + e of the block.
  __device__ void Score(const Tile& tile, int block, Fragment (&scores)[4]) const {
#pragma unroll
    for (int j = 0; j < 4; ++j) {
#pragma unroll
      for (int i = 0; i < 4; ++i) scores[j][i] = tile.start[i / 2];
#pragma unroll
      for (int slice = 0; slice < kSlices; ++slice) {
        MultiplyAdd(scores[j], tile.queries[0][slice], tile.queries[1][slice],
                    Operand(key_codes_, block, slice)[j * kWarpSize + lane_]);
      }
    }
  }

  template <bool kDiagonal>
  static __device__ bool Visible(const Tile& tile, int j, int i) {
    return !kDiagonal || 8 * j + i % 2 <= tile.last_key[i / 2];
  }

  template <bool kDiagonal>
  __device__ void FindBest(const Tile& tile, int block, int (&best)[2]) const {
    Fragment scores[4];
    Score(tile, block, scores);
#pragma unroll
    for (int j = 0; j < 4; ++j) {
      const auto seen = [&](int i) {
        return Visible<kDiagonal>(tile, j, i) ? scores[j][i] : INT_MIN;
      };
      best[0] = __vimax3_s32(best[0], seen(0), seen(1));
      best[1] = __vimax3_s32(best[1], seen(2), seen(3));
    }
  }

  template <bool kDiagonal>
  __device__ void Mix(const Tile& tile, int block, Fragment (&sums)[kSlices][4],
                      int (&weight_sums)[2]) const {
    Fragment gaps[4];
    Score(tile, block, gaps);
    uint2 weights[2];
#pragma unroll
    for (int r = 0; r < 2; ++r) {
      Run run;
#pragma unroll
      for (int k = 0; k < kRun; ++k) {
        const int i = 2 * r + k % 2;
        const float weight = SoftmaxWeight(gaps[k / 2][i], tile.score_scale[r]);
        run.at[k] = Visible<kDiagonal>(tile, k / 2, i) ? weight : 0.0F;
      }
      weights[r] = PackRunCodes(run);
      constexpr int kOnes = 0x01010101;
      weight_sums[r] = __dp4a(static_cast<int>(weights[r].x), kOnes,
                              __dp4a(static_cast<int>(weights[r].y), kOnes, weight_sums[r]));
    }
#pragma unroll
    for (int slice = 0; slice < kSlices; ++slice) {
#pragma unroll
      for (int j = 0; j < 4; ++j) {
        MultiplyAdd(sums[slice][j], weights[0], weights[1],
                    Operand(value_codes_, block, slice)[j * kWarpSize + lane_]);
      }
    }
  }

  const Sizes& sizes_;
  const int lane_ = threadIdx.x % kWarpSize;
  const int g_ = lane_ / 4;
  const int q_ = lane_ % 4;
  const int qkv_stride_;
  const int result_stride_;
  const int blocks_;
  uint2* const key_codes_;
  uint2* const value_codes_;
  // These five point at this thread's first dimension of position 0.
  const Half* queries_;
  const Half* keys_;
  const Half* values_;
  Half* result_;
  const float4* rotation_;
  float largest_key_;
  float largest_value_;
};

template <int kSlices, bool kWide>
__global__ void __launch_bounds__(kMostWarps* kWarpSize, kSlices == 1   ? 3
                                                         : kSlices == 2 ? 2
                                                                        : 1)
    AttentionKernel(const __grid_constant__ Sizes sizes, const AttentionArguments arguments) {
  extern __shared__ uint2 shared[];
  Head<kSlices, kWide> head(sizes, arguments, shared);
  head.QuantiseKeysAndValues();
  // Later queries see more keys, so the warps take tiles back and forth to get equal shares.
  const int warp = threadIdx.x / kWarpSize;
  const int warps = blockDim.x / kWarpSize;
  for (int turn = 0; turn * warps * kTileRows < sizes.seq_len; ++turn) {
    const int tile = turn * warps + (turn % 2 == 0 ? warp : warps - 1 - warp);
    if (tile * kTileRows < sizes.seq_len) head.AttendTile(tile);
  }
}

template <bool kWide>
auto ChooseKernel(int slices) {
  constexpr decltype(&AttentionKernel<1, kWide>) kKernels[] = {
      AttentionKernel<1, kWide>, AttentionKernel<2, kWide>, AttentionKernel<3, kWide>,
      AttentionKernel<4, kWide>};
  return kKernels[slices - 1];
}

}  // namespace

cudaError_t AttendOnChip(const Sizes& sizes, const AttentionArguments& arguments, int shared_bytes,
                         cudaStream_t stream) {
  const int slices = sizes.padded_head() / kBlock;
  const auto kernel =
      sizes.head_dim % 4 == 0 ? ChooseKernel<true>(slices) : ChooseKernel<false>(slices);
  // Always the device's limit: models of other shapes may launch this kernel from other threads.
  const cudaError_t error = cudaFuncSetAttribute(
      kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes - kAttentionStaticBytes);
  if (error != cudaSuccess) return error;
  const int warps = std::min(CeilDiv(sizes.seq_len, kBlock), kMostWarps);
  kernel<<<arguments.nonces * sizes.n_heads, warps * kWarpSize, AttentionSharedBytes(sizes),
           stream>>>(sizes, arguments);
  return cudaGetLastError();
}

}  // namespace spherepow::gpu
