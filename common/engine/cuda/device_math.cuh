// Device functions that convert several values at once between floats, float16 and codes, and
// functions that reduce over a warp. Where a comment names a scalar function, such as ToHalf, the
// results have exactly that function's bits.
#pragma once

#include <cuda_fp16.h>

#include <cstdint>

#include "common/arithmetic/scalar.h"
#include "common/arithmetic/tree_sum.h"

namespace spherepow::gpu {

inline constexpr int kWarpSize = 32;
inline constexpr unsigned kWholeWarp = 0xffffffff;

// A run is this many neighbouring values of a row. A thread works on one run at a time. A run takes
// 16 bytes as float16 values (halves), or 8 bytes as codes.
inline constexpr int kRun = 8;
static_assert(kRun * kWarpSize == kTreeLanes);

// PackHalves applies ToHalf to both values, and puts the first in the low bits.
__device__ __forceinline__ uint32_t PackHalves(float first, float second) {
  uint32_t packed;
  asm("cvt.rn.satfinite.f16x2.f32 %0, %2, %1;" : "=r"(packed) : "f"(first), "f"(second));
  return packed;
}

// UnpackHalves applies ToFloat to both float16 values in `packed`.
__device__ __forceinline__ Pair UnpackHalves(uint32_t packed) {
  const float2 values = __half22float2(BitCast<__half2>(packed));
  return {values.x, values.y};
}

// PackCodes applies ToCode to four values, and puts the first in the low bits. The values must be
// above −127.5.
__device__ __forceinline__ uint32_t PackCodes(float a, float b, float c, float d) {
  uint32_t packed;
  asm("{ .reg .s32 a, b, c, d, high;\n"
      "  cvt.rni.s32.f32 c, %3; cvt.rni.s32.f32 d, %4;\n"
      "  cvt.pack.sat.s8.s32.b32 high, d, c, 0;\n"
      "  cvt.rni.s32.f32 a, %1; cvt.rni.s32.f32 b, %2;\n"
      "  cvt.pack.sat.s8.s32.b32 %0, b, a, high; }"
      : "=r"(packed)
      : "f"(a), "f"(b), "f"(c), "f"(d));
  return packed;
}

// A Run holds eight neighbouring values of a row.
struct Run {
  float at[kRun];
};

__device__ __forceinline__ Run UnpackRun(uint4 halves) {
  const Pair a = UnpackHalves(halves.x);
  const Pair b = UnpackHalves(halves.y);
  const Pair c = UnpackHalves(halves.z);
  const Pair d = UnpackHalves(halves.w);
  return {{a.first, a.second, b.first, b.second, c.first, c.second, d.first, d.second}};
}

__device__ __forceinline__ uint4 PackRunHalves(const Run& run) {
  return {PackHalves(run.at[0], run.at[1]), PackHalves(run.at[2], run.at[3]),
          PackHalves(run.at[4], run.at[5]), PackHalves(run.at[6], run.at[7])};
}

// The run's values must be above −127.5.
__device__ __forceinline__ uint2 PackRunCodes(const Run& run) {
  return {PackCodes(run.at[0], run.at[1], run.at[2], run.at[3]),
          PackCodes(run.at[4], run.at[5], run.at[6], run.at[7])};
}

// WidenCodes converts each code of a run to a float16.
__device__ __forceinline__ uint4 WidenCodes(uint2 codes) {
  // A float16 whose high byte is 0x64 equals 1024 plus its low byte. Here the low byte is the code
  // plus 128.
  const auto widen = [](uint32_t four, uint32_t selector) {
    const uint32_t biased = __byte_perm(four ^ 0x80808080, 0x64646464, selector);
    return BitCast<uint32_t>(__hsub2(BitCast<__half2>(biased), BitCast<__half2>(0x64806480)));
  };
  return {widen(codes.x, 0x4140), widen(codes.x, 0x4342), widen(codes.y, 0x4140),
          widen(codes.y, 0x4342)};
}

// AddSquares adds the squares of a run of codes to `sum`.
__device__ __forceinline__ int AddSquares(uint2 codes, int sum) {
  const auto low = static_cast<int>(codes.x);
  const auto high = static_cast<int>(codes.y);
  return __dp4a(high, high, __dp4a(low, low, sum));
}

// QuantiseRun turns a run into codes (spec §4.2). Values are quantised in groups that share a
// scale, and `inverse` is the InverseScale of this run's group.
__device__ __forceinline__ uint2 QuantiseRun(Run run, float inverse) {
#pragma unroll
  for (float& value : run.at) value *= inverse;
  return PackRunCodes(run);
}

__device__ __forceinline__ float Largest(const Run& run, float largest) {
#pragma unroll
  for (const float value : run.at) largest = fmaxf(largest, fabsf(value));
  return largest;
}

// WarpLargest returns the largest value in the warp. No value may be negative, because their bits
// are compared as integers.
__device__ __forceinline__ float WarpLargest(float value) {
  return __uint_as_float(__reduce_max_sync(kWholeWarp, __float_as_uint(value)));
}

// BlockLargest is like WarpLargest, but covers a whole block. The block must consist of whole
// warps. `scratch` must be in shared memory, and can be used for only one call.
__device__ __forceinline__ float BlockLargest(float value, float (&scratch)[kWarpSize]) {
  value = WarpLargest(value);
  const unsigned lane = threadIdx.x % kWarpSize;
  if (lane == 0) scratch[threadIdx.x / kWarpSize] = value;
  __syncthreads();
  return WarpLargest(lane < blockDim.x / kWarpSize ? scratch[lane] : 0.0F);
}

// FoldThreads adds neighbouring threads' values until every thread has the warp's sum (spec §2.8).
template <typename T>
__device__ __forceinline__ T FoldThreads(T value) {
#pragma unroll
  for (int step = 1; step < kWarpSize; step *= 2) value += __shfl_xor_sync(kWholeWarp, value, step);
  return value;
}

template <typename T>
__device__ __forceinline__ T FoldEight(const T (&x)[kRun]) {
  return ((x[0] + x[1]) + (x[2] + x[3])) + ((x[4] + x[5]) + (x[6] + x[7]));
}

// FoldRuns adds up the 256 partial sums (lanes) of spec §2.8, exactly as the scalar function
// FoldLanes does. Thread 0 of the warp passes lanes 0 to 7, thread 1 passes lanes 8 to 15, and so
// on.
__device__ __forceinline__ float FoldRuns(const Run& lanes) {
  return FoldThreads(FoldEight(lanes.at));
}

}  // namespace spherepow::gpu
