// The device code that stages weights, which means copying them from the pool into an aligned
// buffer (see StagingJob). Any idle warps can run this code.
#pragma once

#include "common/engine/cuda/device_math.cuh"
#include "common/engine/cuda/kernels/product.h"

namespace spherepow::gpu {

// ShiftBytes treats `low` followed by `high` as 32 bytes. It returns 16 of those bytes, starting at
// byte number `shift` (0 to 15).
__device__ __forceinline__ uint4 ShiftBytes(uint4 low, uint4 high, unsigned shift) {
  if ((shift & 8) != 0) {
    low = {low.z, low.w, high.x, high.y};
    high = {high.z, high.w, 0, 0};
  }
  if ((shift & 4) != 0) {
    low = {low.y, low.z, low.w, high.x};
    high.x = high.y;
  }
  const unsigned bits = shift % 4 * 8;
  return {__funnelshift_r(low.x, low.y, bits), __funnelshift_r(low.y, low.z, bits),
          __funnelshift_r(low.z, low.w, bits), __funnelshift_r(low.w, high.x, bits)};
}

// StageShare does one warp's share of the staging. This warp is number `warp` out of `warps`. Each
// thread loads kInFlight pieces of 16 bytes before it stores any of them.
template <int kInFlight>
__device__ __forceinline__ void StageShare(const Staging& staging, int warp, int warps) {
  const int lane = threadIdx.x % kWarpSize;
  for (int j = 0; j < staging.count; ++j) {
    const StagingJob& job = staging.jobs[j];
    const int pieces = CeilDiv(job.width, 16);
    for (int row = warp; row < job.rows; row += warps) {
      const int8_t* const start = job.source + int64_t{row} * job.width;
      const unsigned shift = reinterpret_cast<uintptr_t>(start) % 16;
      const auto* const source = reinterpret_cast<const uint4*>(start - shift);
      const int target_row = job.TargetRow(row);
#pragma unroll 1
      for (int first = lane; first < pieces; first += kInFlight * kWarpSize) {
        uint4 low[kInFlight];
        uint4 high[kInFlight];
#pragma unroll
        for (int i = 0; i < kInFlight; ++i) {
          const int piece = min(first + i * kWarpSize, pieces - 1);
          low[i] = __ldcs(source + piece);
          high[i] = __ldcs(source + piece + 1);
        }
#pragma unroll
        for (int i = 0; i < kInFlight; ++i) {
          if (const int piece = first + i * kWarpSize; piece < pieces) {
            int8_t* const target = job.target.data + job.target.Offset(target_row, 16 * piece);
            __stcs(reinterpret_cast<uint4*>(target), ShiftBytes(low[i], high[i], shift));
          }
        }
      }
    }
  }
}

}  // namespace spherepow::gpu
