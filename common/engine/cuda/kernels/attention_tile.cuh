// A warp's work on a tile of 16 queries. The warp goes over the keys twice. The first pass finds
// each query's highest score. The second computes the softmax weights, and the weighted sum of the
// value vectors.
//
// A warp's threads form eight groups of four. In this file, g (0 to 7) is a thread's group, and q
// (0 to 3) is its place in the group. A thread works on rows g and g + 8 of the tile, where each
// row is one query. attention_head.cuh explains blocks and slices.
#pragma once

#include <climits>

#include "common/engine/cuda/kernels/attention_head.cuh"

namespace spherepow::gpu::attention {

inline constexpr int kTileRows = 16;

using Fragment = int[4];

// BlockSums holds a thread's sums for a block of 32 columns, with one Fragment for every eight
// columns. A Fragment holds four sums. The first two are those of row g, in columns 2q and 2q + 1
// of the eight. The other two are those of row g + 8, in the same columns.
using BlockSums = Fragment[4];

// Rows is a thread's part of a product's first operand: eight bytes of row g, and eight of row
// g + 8.
using Rows = uint4;

__device__ __forceinline__ Rows MakeRows(uint2 top, uint2 bottom) {
  return {top.x, bottom.x, top.y, bottom.y};
}

__device__ __forceinline__ void MultiplyAdd(Fragment& sums, const Rows& a, uint2 b) {
  asm("mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
      : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y));
}

__device__ __forceinline__ void MultiplyAdd(BlockSums& sums, Rows a, const Operand& b) {
#pragma unroll
  for (int i = 0; i < 2; ++i) {
    const uint4 two = b.at[i][threadIdx.x % kWarpSize];
    MultiplyAdd(sums[2 * i], a, {two.x, two.y});
    MultiplyAdd(sums[2 * i + 1], a, {two.z, two.w});
  }
}

// Queries holds a thread's part of one slice of a tile's rotated queries.
struct Queries {
  Run rows[2];

  template <int kVector>
  static __device__ Queries Load(const Head<kVector>& head, int tile, int slice) {
    const int top = tile * kTileRows + ThreadG();
    return {{head.Query(top, slice), head.Query(top + 8, slice)}};
  }

  __device__ void Measure(float (&largest)[2]) const {
    largest[0] = Largest(rows[0], largest[0]);
    largest[1] = Largest(rows[1], largest[1]);
  }

  __device__ Rows Quantise(const float (&inverses)[2]) const {
    return MakeRows(QuantiseRun(rows[0], inverses[0]), QuantiseRun(rows[1], inverses[1]));
  }
};

// QueryScales holds the InverseScale and ScoreScale of rows g and g + 8.
struct QueryScales {
  float inverses[2];
  float scores[2];

  // Divisions are slow, so each thread computes the scales of only one row, and gets the other
  // row's from a neighbour. `largest` comes from Queries::Measure.
  __device__ QueryScales(const float (&largest)[2], float largest_key, float head_factor) {
    const bool odd = ThreadQ() % 2 != 0;
    float mine = fmaxf(odd ? largest[1] : largest[0],
                       __shfl_xor_sync(kWholeWarp, odd ? largest[0] : largest[1], 1));
    mine = fmaxf(mine, __shfl_xor_sync(kWholeWarp, mine, 2));
    const float inverse = InverseScale(mine);
    const float score = ScoreScale(mine, largest_key, head_factor);
#pragma unroll
    for (int r = 0; r < 2; ++r) {
      inverses[r] = __shfl_sync(kWholeWarp, inverse, r, 4);
      scores[r] = __shfl_sync(kWholeWarp, score, r, 4);
    }
  }
};

// A Tile computes attention for 16 queries. The caller supplies the function
// `add_scores(block, sums)`, which multiplies the tile's queries with a block of keys, and adds the
// resulting scores to `sums`.
template <typename AddScores>
class Tile {
 public:
  // The constructor finds each row's highest score. `score_scales` is QueryScales::scores.
  __device__ Tile(int tile, const float (&score_scales)[2], AddScores add_scores)
      : add_scores_(add_scores),
        top_(tile * kTileRows + ThreadG()),
        diagonal_(tile * kTileRows / kBlock),
        last_key_(top_ % kBlock - 2 * ThreadQ()),
        score_scales_{score_scales[0], score_scales[1]} {
    int best[2] = {INT_MIN, INT_MIN};
    for (int block = 0; block < diagonal_; ++block) FindBest<false>(block, best);
    FindBest<true>(diagonal_, best);
    start_[0] = -RowBest(best[0]);
    start_[1] = -RowBest(best[1]);
  }

  // Attend writes the results for kSlices slices from `first_slice` on. `values` holds the codes of
  // the value vectors, as an array [blocks, slices].
  template <int kSlices, int kVector>
  __device__ void Attend(const Head<kVector>& head, const Operand* values, int slices,
                         int first_slice, float largest_value) const {
    BlockSums sums[kSlices] = {};
    int weight_sums[2] = {};
    const auto mix = [&](int block, const Rows& weights) {
#pragma unroll
      for (int s = 0; s < kSlices; ++s) {
        MultiplyAdd(sums[s], weights, values[block * slices + first_slice + s]);
      }
    };
    for (int block = 0; block < diagonal_; ++block) mix(block, Weigh<false>(block, weight_sums));
    mix(diagonal_, Weigh<true>(diagonal_, weight_sums));

#pragma unroll
    for (int r = 0; r < 2; ++r) {
      const float scale = MixScale(largest_value, RowSum(weight_sums[r]));
#pragma unroll
      for (int s = 0; s < kSlices; ++s) {
        Run run;
#pragma unroll
        for (int d = 0; d < kRun; ++d) run.at[d] = Project(sums[s][d / 2][2 * r + d % 2], scale);
        head.Store(top_ + 8 * r, first_slice + s, run);
      }
    }
  }

 private:
  __device__ void Score(int block, BlockSums& scores) const {
#pragma unroll
    for (int j = 0; j < 4; ++j) {
#pragma unroll
      for (int i = 0; i < 4; ++i) scores[j][i] = start_[i / 2];
    }
    add_scores_(block, scores);
  }

  template <bool kDiagonal>
  __device__ bool Visible(int j, int i) const {
    return !kDiagonal || 8 * j + i % 2 - i / 2 * 8 <= last_key_;
  }

  template <bool kDiagonal>
  __device__ void FindBest(int block, int (&best)[2]) const {
    BlockSums scores;
    Score(block, scores);
#pragma unroll
    for (int j = 0; j < 4; ++j) {
      const auto seen = [&](int i) { return Visible<kDiagonal>(j, i) ? scores[j][i] : INT_MIN; };
      best[0] = __vimax3_s32(best[0], seen(0), seen(1));
      best[1] = __vimax3_s32(best[1], seen(2), seen(3));
    }
  }

  template <bool kDiagonal>
  __device__ Rows Weigh(int block, int (&weight_sums)[2]) const {
    BlockSums gaps;
    Score(block, gaps);
    uint2 weights[2];
#pragma unroll
    for (int r = 0; r < 2; ++r) {
      Run run;
#pragma unroll
      for (int k = 0; k < kRun; ++k) {
        const int i = 2 * r + k % 2;
        const float weight = SoftmaxWeight(gaps[k / 2][i], score_scales_[r]);
        run.at[k] = Visible<kDiagonal>(k / 2, i) ? weight : 0.0F;
      }
      const uint2 codes = PackRunCodes(run);
      constexpr int kOnes = 0x01010101;
      weight_sums[r] = __dp4a(static_cast<int>(codes.x), kOnes,
                              __dp4a(static_cast<int>(codes.y), kOnes, weight_sums[r]));
      weights[r] = codes;
    }
    return MakeRows(weights[0], weights[1]);
  }

  const AddScores add_scores_;
  const int top_;       // Row g's position.
  const int diagonal_;  // The last block of keys that the tile's queries can see.
  // The last key that row g can see in the block diagonal_, counted from this thread's first key in
  // that block. A query sees only the keys at or before its own position.
  const int last_key_;
  const float score_scales_[2];
  int start_[2] = {};  // The value that each row's scores start from.
};

}  // namespace spherepow::gpu::attention
