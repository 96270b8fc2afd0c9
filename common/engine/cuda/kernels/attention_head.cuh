// How the attention kernels read a head, quantise its keys and values, and write its results.
//
// A warp multiplies matrices with one instruction, whose result has 16 rows and 8 columns. Each
// entry of the result is a sum of 32 terms. The warp's threads form eight groups of four. In this
// file, g (0 to 7) is a thread's group, and q (0 to 3) is its place in the group. A thread holds
// eight bytes of row g of each operand, and also of row g + 8 of the first operand. Of the result,
// the thread holds columns 2q and 2q + 1 in rows g and g + 8.
//
// Keys are taken in blocks of 32, and a head's dimensions in slices of 32. The order of a sum's
// terms does not matter, so we may choose which dimensions and keys each thread holds. A thread
// always handles dimensions 8q to 8q + 7 of a slice, and those eight are called its run.
#pragma once

#include "common/engine/cuda/device_math.cuh"
#include "common/engine/cuda/kernels/attention.h"

namespace spherepow::gpu::attention {

inline constexpr int kBlock = kAttentionBlock;

__device__ __forceinline__ int ThreadG() { return threadIdx.x % kWarpSize / 4; }
__device__ __forceinline__ int ThreadQ() { return threadIdx.x % 4; }

// OverRow combines `value` across the four threads that share a row.
template <typename T, typename Combine>
__device__ __forceinline__ T OverRow(T value, Combine combine) {
  value = combine(value, __shfl_xor_sync(kWholeWarp, value, 1));
  return combine(value, __shfl_xor_sync(kWholeWarp, value, 2));
}
__device__ __forceinline__ float RowLargest(float value) {
  return OverRow(value, [](float a, float b) { return fmaxf(a, b); });
}
__device__ __forceinline__ int RowBest(int value) {
  return OverRow(value, [](int a, int b) { return max(a, b); });
}
__device__ __forceinline__ int RowSum(int value) {
  return OverRow(value, [](int a, int b) { return a + b; });
}

// The largest magnitude in a head's rotated keys, and the largest in the head's value vectors.
struct Magnitudes {
  float key = 0;
  __half2 values{};

  __device__ __forceinline__ void Add(const Run& keys, const uint4& halves) {
    key = Largest(keys, key);
#pragma unroll
    for (const uint32_t pair : {halves.x, halves.y, halves.z, halves.w}) {
      values = __hmax2(values, __habs2(BitCast<__half2>(pair)));
    }
  }
  __device__ __forceinline__ float value() const {
    return fmaxf(__low2float(values), __high2float(values));
  }
};

// A Head reads one query head of one nonce, with the keys and values that the head uses. Reads past
// the last position or the last dimension give zeros. kVector says how many float16 numbers one
// load or store moves: 8, 4 or 2. head_dim must be a multiple of kVector.
template <int kVector>
class Head {
 public:
  __device__ Head(const Sizes& sizes, const AttentionArguments& arguments, int64_t nonce, int head)
      : sizes_(sizes), qkv_stride_(arguments.qkv.stride), result_stride_(arguments.result.stride) {
    const int64_t first_row = nonce * sizes.seq_len;
    const Half* const row = arguments.qkv.Row(first_row) + ThreadQ() * kRun;
    const int kv_column = head / (sizes.n_heads / sizes.n_kv_heads) * sizes.head_dim;
    queries_ = row + head * sizes.head_dim;
    keys_ = row + sizes.key_column() + kv_column;
    values_ = row + sizes.value_column() + kv_column;
    result_ = arguments.result.Row(first_row) + head * sizes.head_dim + ThreadQ() * kRun;
    rotation_ = reinterpret_cast<const float4*>(arguments.rotation) + ThreadQ() * 2;
  }

  // These three functions return this thread's run of a slice, at position t.
  __device__ Run Query(int t, int slice) const { return LoadRotated(queries_, t, slice); }
  __device__ Run Key(int t, int slice) const { return LoadRotated(keys_, t, slice); }
  __device__ uint4 Value(int t, int slice) const { return Load(values_, t, slice); }

  __device__ void PrefetchQuery(int t) const {
    if (!Holds(t, 0, 0)) return;
    asm volatile("prefetch.global.L2 [%0];" ::"l"(queries_ + int64_t{t} * qkv_stride_));
  }

  __device__ void Store(int t, int slice, const Run& run) const {
    auto* const target =
        reinterpret_cast<Vector*>(result_ + int64_t{t} * result_stride_ + slice * kBlock);
    const auto vectors = BitCast<Vectors>(PackRunHalves(run));
#pragma unroll
    for (int i = 0; i < kRun / kVector; ++i) {
      if (Holds(t, slice, i * kVector)) target[i] = vectors.at[i];
    }
  }

 private:
  using Vector =
      std::conditional_t<kVector == 8, uint4, std::conditional_t<kVector == 4, uint2, uint32_t>>;
  struct Vectors {
    Vector at[kRun / kVector];
  };

  __device__ bool Holds(int t, int slice, int d) const {
    return t < sizes_.seq_len && slice * kBlock + ThreadQ() * kRun + d < sizes_.head_dim;
  }

  __device__ uint4 Load(const Half* head, int t, int slice) const {
    const auto* const source =
        reinterpret_cast<const Vector*>(head + int64_t{t} * qkv_stride_ + slice * kBlock);
    Vectors vectors;
#pragma unroll
    for (int i = 0; i < kRun / kVector; ++i) {
      vectors.at[i] = Holds(t, slice, i * kVector) ? __ldg(source + i) : Vector{};
    }
    return BitCast<uint4>(vectors);
  }

  __device__ Run LoadRotated(const Half* head, int t, int slice) const {
    Run run = UnpackRun(Load(head, t, slice));
    const int slices = CeilDiv(sizes_.head_dim, kBlock);
    const float4* const turns =
        rotation_ + (min(t, sizes_.seq_len - 1) * slices + min(slice, slices - 1)) * 8;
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

  const Sizes& sizes_;
  const int qkv_stride_;
  const int result_stride_;
  // These five pointers point at this thread's first dimension of position 0.
  const Half* queries_;
  const Half* keys_;
  const Half* values_;
  Half* result_;
  const float4* rotation_;
};

// An Operand holds the codes of one slice of one block, laid out as the second operands of four
// products. Each product is one multiply instruction. at[0] holds each thread's eight bytes for
// product 0 and then for product 1. at[1] does the same for products 2 and 3.
struct Operand {
  uint4 at[2][kWarpSize];

  // Bytes returns the eight bytes that thread q of group g holds for product j (0 to 3).
  __device__ uint2& Bytes(int j, int g, int q) {
    return reinterpret_cast<uint2*>(&at[j / 2][4 * g + q])[j % 2];
  }
};
static_assert(sizeof(Operand) == kBlock * kBlock);

// A Piece is a thread's part of one slice of one block: four rotated keys, and their four value
// vectors in float16. Later, each query's softmax weights are multiplied with the value vectors. A
// query's weights for a block fill eight 4-byte words. The threads of group g take the four keys
// whose weights are in word number g.
class Piece {
 public:
  template <int kVector>
  __device__ Piece(const Head<kVector>& head, int block, int slice) {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const int t = block * kBlock + 8 * KeyProduct(i) + KeyRow(i);
      keys_[i] = head.Key(t, slice);
      values_[i] = head.Value(t, slice);
    }
  }

  __device__ void Measure(Magnitudes& largest) const {
#pragma unroll
    for (int i = 0; i < 4; ++i) largest.Add(keys_[i], values_[i]);
  }

  __device__ void Quantise(float key_inverse, float value_inverse, Operand& keys,
                           Operand& values) const {
    const int g = ThreadG();
    const int q = ThreadQ();
    Run runs[4];
#pragma unroll
    for (int i = 0; i < 4; ++i) runs[i] = UnpackRun(values_[i]);
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      const uint2 low = QuantiseRun(keys_[i], key_inverse);
      const uint2 high = QuantiseRun(keys_[i + 2], key_inverse);
      keys.at[g % 2][4 * KeyRow(i) + q] = {low.x, low.y, high.x, high.y};
    }
    // The value vectors are stored transposed, with a row for each dimension. The rows are ordered
    // so that each thread later receives the results for the eight dimensions of its own run.
#pragma unroll
    for (int d = 0; d < kRun; ++d) {
      reinterpret_cast<uint32_t*>(&values.Bytes(d / 2, 2 * q + d % 2, g / 2))[g % 2] =
          PackCodes(runs[0].at[d] * value_inverse, runs[1].at[d] * value_inverse,
                    runs[2].at[d] * value_inverse, runs[3].at[d] * value_inverse);
    }
  }

 private:
  // The thread's key number i (0 to 3) is row KeyRow(i) of product KeyProduct(i).
  static __device__ int KeyProduct(int i) { return ThreadG() % 2 * 2 + i / 2; }
  static __device__ int KeyRow(int i) { return ThreadG() / 2 * 2 + i % 2; }

  Run keys_[4];
  uint4 values_[4];
};

}  // namespace spherepow::gpu::attention
