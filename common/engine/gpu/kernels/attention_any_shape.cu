// Attention for heads that do not fit on a multiprocessor: keys and values are quantised into
// device memory, and one warp takes each query.
#include <algorithm>
#include <climits>

#include "common/engine/gpu/device_math.cuh"
#include "common/engine/gpu/kernels/attention.h"

namespace spherepow::gpu {
namespace {

constexpr int kHeadThreads = 256;

__device__ Pair LoadPair(const Half* head_row, int pair) {
  return UnpackHalves(reinterpret_cast<const uint32_t*>(head_row)[pair]);
}

__device__ Pair Turn(const Sizes& sizes, const AttentionArguments& arguments, int t, int pair) {
  return arguments.rotation[int64_t{t} * (sizes.padded_head() / 2) + pair];
}

// Spec §4.2, by the whole block, for the `count` pairs that `read` gives. Returns the largest.
template <typename Read>
__device__ float QuantiseGroup(int count, Read read, int8_t* codes) {
  __shared__ float scratch[kWarpSize];
  float largest = 0;
  for (int i = threadIdx.x; i < count; i += blockDim.x) {
    const Pair pair = read(i);
    largest = fmaxf(largest, fmaxf(fabsf(pair.first), fabsf(pair.second)));
  }
  largest = BlockLargest(largest, scratch);
  const float inverse = InverseScale(largest);
  for (int i = threadIdx.x; i < count; i += blockDim.x) {
    const Pair pair = read(i);
    codes[2 * i] = ToCode(pair.first * inverse);
    codes[2 * i + 1] = ToCode(pair.second * inverse);
  }
  __syncthreads();
  return largest;
}

// One block for each key head and each value head of each nonce.
__global__ void __launch_bounds__(kHeadThreads)
    HeadKernel(const Sizes sizes, const AttentionArguments arguments, const HeadCodes scratch) {
  const int64_t nonce = blockIdx.x / (2 * sizes.n_kv_heads);
  const bool is_key = blockIdx.x / sizes.n_kv_heads % 2 == 0;
  const int column = (is_key ? sizes.key_column() : sizes.value_column()) +
                     blockIdx.x % sizes.n_kv_heads * sizes.head_dim;
  const int pairs = sizes.head_dim / 2;
  const auto read = [&](int i) {
    const int t = i / pairs;
    const Pair pair = LoadPair(arguments.qkv.Row(nonce * sizes.seq_len + t) + column, i % pairs);
    return is_key ? Rotate(pair, Turn(sizes, arguments, t, i % pairs)) : pair;
  };
  int8_t* const codes = scratch.codes + int64_t{blockIdx.x} * sizes.seq_len * sizes.head_dim;
  const float largest = QuantiseGroup(sizes.seq_len * pairs, read, codes);
  if (threadIdx.x == 0) scratch.largest[blockIdx.x] = largest;
}

__device__ void AttendQuery(const Sizes& sizes, const AttentionArguments& arguments,
                            const HeadCodes& scratch, int64_t row, int head) {
  extern __shared__ int8_t query[];
  const int lane = threadIdx.x;
  const int size = sizes.head_dim;
  const int t = row % sizes.seq_len;
  const int64_t key_head =
      row / sizes.seq_len * 2 * sizes.n_kv_heads + head / (sizes.n_heads / sizes.n_kv_heads);
  const int64_t value_head = key_head + sizes.n_kv_heads;
  const int8_t* const keys = scratch.codes + key_head * sizes.seq_len * size;
  const int8_t* const values = scratch.codes + value_head * sizes.seq_len * size;

  const auto read = [&](int i) {
    return Rotate(LoadPair(arguments.qkv.Row(row) + head * size, i), Turn(sizes, arguments, t, i));
  };
  const float score_scale = ScoreScale(QuantiseGroup(size / 2, read, query),
                                       scratch.largest[key_head], sizes.head_factor);
  const auto score = [&](int s) {
    int sum = 0;
    for (int d = 0; d < size; ++d) sum += query[d] * keys[s * size + d];
    return sum;
  };
  int best = INT_MIN;
  for (int s = lane; s <= t; s += kWarpSize) best = max(best, score(s));
  best = __reduce_max_sync(kWholeWarp, best);

  for (int first = lane; first - lane < size; first += kTreeLanes) {
    int sums[kRun] = {};
    int weight_sum = 0;
    for (int block = 0; block <= t; block += kWarpSize) {
      const int mine = ToCode(SoftmaxWeight(score(min(block + lane, t)) - best, score_scale));
      for (int s = block; s <= min(t, block + kWarpSize - 1); ++s) {
        const int weight = __shfl_sync(kWholeWarp, mine, s - block);
        weight_sum += weight;
#pragma unroll
        for (int i = 0; i < kRun; ++i) {
          if (const int d = first + i * kWarpSize; d < size)
            sums[i] += weight * values[s * size + d];
        }
      }
    }
    const float mix_scale = MixScale(scratch.largest[value_head], weight_sum);
#pragma unroll
    for (int i = 0; i < kRun; ++i) {
      if (const int d = first + i * kWarpSize; d < size) {
        arguments.result.Row(row)[head * size + d] = ToHalf(Project(sums[i], mix_scale));
      }
    }
  }
  __syncthreads();
}

__global__ void __launch_bounds__(kWarpSize)
    QueryKernel(const Sizes sizes, const AttentionArguments arguments, const HeadCodes scratch,
                int64_t queries) {
  for (int64_t i = blockIdx.x; i < queries; i += gridDim.x) {
    AttendQuery(sizes, arguments, scratch, i / sizes.n_heads, i % sizes.n_heads);
  }
}

}  // namespace

cudaError_t AttendAnyShape(const Sizes& sizes, const AttentionArguments& arguments,
                           const HeadCodes& scratch, cudaStream_t stream) {
  HeadKernel<<<arguments.nonces * 2 * sizes.n_kv_heads, kHeadThreads, 0, stream>>>(sizes, arguments,
                                                                                   scratch);
  const int64_t queries = int64_t{arguments.nonces} * sizes.seq_len * sizes.n_heads;
  QueryKernel<<<std::min<int64_t>(queries, 1 << 20), kWarpSize, sizes.head_dim, stream>>>(
      sizes, arguments, scratch, queries);
  return cudaGetLastError();
}

}  // namespace spherepow::gpu
