// The multiplier for AVX2. It multiplies codes with a strip, which is a few rows of weights (see
// vector_product.h). It adds up the products in 16-bit sums, called short sums. A quad is four
// neighbouring codes or weights.
//
// The instruction vpmaddubsw multiplies unsigned by signed bytes, and adds each pair of
// neighbouring products into 16 bits. To get exact sums, V::Dot needs three more instructions for
// each vpmaddubsw. This multiplier needs only 1⅓ instead of three, on average, by two means:
// - The codes have 128 added, which makes them unsigned. To cancel that, each sum starts from
//   −128 times the sum of its weights.
// - The products of a group of six quads are added in 16 bits, and only then widened. Each 32-bit
//   lane holds two short sums: one for bytes 0 and 1 of the quads, and one for bytes 2 and 3.
//
// The result is exact under two conditions, which are checked while a strip is copied (packed):
// 1. vpmaddubsw must not saturate. That is certain if the sum of each pair of weights is in
//    −128..128.
// 2. A short sum may overflow while it is added up, but its final value must fit 16 bits. Let W be
//    the sum of the squares of its weights, and C the sum of the squares of its codes. By the
//    Cauchy–Schwarz inequality, the value fits if W·C ≤ 32767².
// A quad of weights that breaks a condition is an outlier. The packed strip has zeros in an
// outlier's place, and V::Dot multiplies the outlier separately. So all weights and codes give
// exact sums, and only the speed depends on their values. In a model, about one quad in a hundred
// is an outlier.
#pragma once

#include <immintrin.h>

#include "common/engine/cpu/paths/vector_product.h"

namespace spherepow::cpu {

// `V` is the vector class of AVX2.
template <typename V>
class ShortMultiplier {
  using M = VectorMath<V>;
  using I = V::I;
  using Shorts = uint16_t __attribute__((vector_size(32)));
  static constexpr int64_t kBytes = sizeof(I);

  // A strip's channels are cut into spans of kGroupQuads vectors. A span's quads form kLanes
  // groups. Group 0 consists of the first quad of each vector, group 1 of the second quad, and so
  // on. The last span may have only 2 or 4 vectors. Longer groups would save instructions, but
  // groups of 8 quads would give several times as many outliers.
  static constexpr int kGroupQuads = 6;
  static constexpr int64_t kSpanChannels = kGroupQuads * kBytes;
  static constexpr int kSpans = 2;
  static_assert(kGroupQuads * (2 * 127 * 127 / 4) <= UINT16_MAX, "FindLimits must not overflow");

 public:
  static constexpr int64_t kLanes = V::kLanes;
  static constexpr int kCodeBias = 128;
  static constexpr int kOutputs = kOutputUnit;
  static constexpr int kPanels = 2;
  static constexpr int64_t kMostDepth = kSpans * kSpanChannels;
  static constexpr int64_t kDepthStep = kSpanChannels;

  void TakeCodes(const ProductBlock& block, int64_t channel, int64_t depth) {
    if (channel == block.first_channel) {
      __builtin_memset(block.sums, 0, block.panels * block.outputs * kBytes);
    }
    ForEachSpan(depth, [&]<int kQuads>(int64_t span) {
      limits_[span] = FindLimits<kQuads>(block, channel + span * kSpanChannels);
    });
  }

  void TakeStrip(const Strip& strip) {
    outlier_count_ = 0;
    ForEachSpan(strip.depth, [&]<int kQuads>(int64_t span) { PackSpan<kQuads>(strip, span); });
  }

  template <int kCount>
  void Multiply(const Strip& strip, const StripProduct& product) const {
    ForEachSpan(strip.depth,
                [&]<int kQuads>(int64_t span) { MultiplySpan<kCount, kQuads>(product, span); });
    MultiplyOutliers<kCount>(product);
  }

 private:
  // A PackedRow holds one output's weights in one span.
  struct PackedRow {
    I weights[kGroupQuads];
    Shorts starts;  // The value that each short sum starts from.
  };

  struct Outlier {
    Quad weights;
    uint16_t code_offset;  // This offset counts from StripProduct's `codes`.
    uint16_t sum_offset;   // This offset counts from StripProduct's `sums`.
  };

  // ForEachSpan calls function<kQuads>(span) for each span, where kQuads is the number of vectors
  // in that span.
  template <typename Function>
  static SP_INLINE void ForEachSpan(int64_t depth, const Function& function) {
    const int64_t whole = depth / kSpanChannels;
    for (int64_t span = 0; span < whole; ++span) function.template operator()<kGroupQuads>(span);
    if (depth % kSpanChannels == kDepthUnit) function.template operator()<2>(whole);
    if (depth % kSpanChannels == 2 * kDepthUnit) function.template operator()<4>(whole);
  }

  static SP_INLINE Shorts PairSquares(I bytes) {
    const __m256i sizes = _mm256_abs_epi8(__m256i(bytes));
    return Shorts(_mm256_maddubs_epi16(sizes, sizes));
  }

  // AddSquares adds the squares of each pair of bytes to `squares`. The sums saturate at
  // UINT16_MAX.
  static SP_INLINE Shorts AddSquares(Shorts squares, I bytes) {
    return Shorts(_mm256_adds_epu16(__m256i(squares), __m256i(PairSquares(bytes))));
  }

  static SP_INLINE Shorts PairSums(I bytes) {
    return Shorts(_mm256_maddubs_epi16(_mm256_set1_epi8(1), __m256i(bytes)));
  }

  // Within returns a mask. Each 32-bit lane holds two of the 16-bit `values`. The mask has all bits
  // set in a lane if neither of those two exceeds its limit.
  static SP_INLINE I Within(Shorts values, Shorts limits) {
    return I(_mm256_subs_epu16(__m256i(values), __m256i(limits))) == 0;
  }

  // Bits returns one bit for each lane of `mask`.
  static SP_INLINE uint64_t Bits(I mask) { return _mm256_movemask_ps(__m256(mask)); }

  // FindLimits returns a limit for each short sum of the span at `channel`. If the squares of that
  // sum's weights add up to at most the limit, condition 2 holds in all of the block's panels.
  template <int kQuads>
  static SP_NOINLINE Shorts FindLimits(const ProductBlock& block, int64_t channel) {
    // These are sums of squares divided by 4, so that they fit 16 bits.
    Shorts most[kLanes] = {};
    for (int64_t p = 0; p < block.panels; ++p) {
      const Quad* codes = block.codes + p * block.panel_quads + channel / 4 * kLanes;
      for (int g = 0; g < kLanes; ++g) {
        Shorts squares = {};
        for (int q = 0; q < kQuads; ++q) {
          squares += PairSquares(SignedCodes(codes + (q * kLanes + g) * kLanes)) / 4;
        }
        most[g] = squares > most[g] ? squares : most[g];
      }
    }
    Shorts limits = {};
    for (int i = 0; i < 2 * kLanes; ++i) {
      int32_t quarter = 0;
      for (int lane = 0; lane < kLanes; ++lane) {
        const int32_t value = most[i / 2][2 * lane + i % 2];
        quarter = value > quarter ? value : quarter;
      }
      // Each division by 4 has dropped at most 3.
      const int32_t squares = 4 * quarter + 3 * kQuads;
      // AddSquares saturates, so a sum of UINT16_MAX may stand for a larger one. Every limit stays
      // below UINT16_MAX, so that such a sum never passes.
      limits[i] = Least(INT16_MAX * INT16_MAX / squares, UINT16_MAX - 1);
    }
    return limits;
  }

  static SP_INLINE I SignedCodes(const Quad* codes) {
    return Load<I>(codes) ^ kBiasQuad<kCodeBias>;
  }

  // PackSpan copies a span of the strip without its outliers. A branch on whether a row has
  // outliers would often be mispredicted, so the rows that have outliers are gathered in lists.
  template <int kQuads>
  SP_NOINLINE void PackSpan(const Strip& strip, int64_t span) {
    const int64_t channel = strip.channel + span * kSpanChannels;
    PackedRow* const packed = packed_[span];
    const Shorts limits = limits_[span];
    uint64_t removed[kOutputs];  // For each row, a bit for each quad that is an outlier.
    uint8_t list[kOutputs];      // The rows that break condition 2.
    int64_t listed = 0;

    for (int o = 0; o < kOutputs; ++o) {
      const int8_t* row = strip.rows[o] + channel;
      uint64_t kept = 0;
      for (int q = 0; q < kQuads; ++q) {
        const I weights = Load<I>(row + q * kBytes);
        const I safe = Within(Shorts(_mm256_abs_epi16(__m256i(PairSums(weights)))), 128 + Shorts{});
        packed[o].weights[q] = weights & safe;
        kept |= Bits(safe) << q * kLanes;
      }
      removed[o] = kept ^ ((uint64_t{1} << kQuads * kLanes) - 1);
      list[listed] = o;
      listed += Bits(~FinishRow<kQuads>(packed[o], limits)) != 0 ? 1 : 0;
    }

    for (int64_t i = 0; i < listed; ++i) {
      PackedRow& row = packed[list[i]];
      I over = ~FinishRow<kQuads>(row, limits);
      do {
        removed[list[i]] |= RemoveLargest<kQuads>(row, over);
        over = ~FinishRow<kQuads>(row, limits);
      } while (Bits(over) != 0);
    }

    ListOutliers(strip, span, removed);
  }

  // ListOutliers adds the quads that `removed` names to `outliers_`, and clears `removed`.
  SP_INLINE void ListOutliers(const Strip& strip, int64_t span, uint64_t (&removed)[kOutputs]) {
    const int64_t channel = strip.channel + span * kSpanChannels;
    uint8_t list[kOutputs];  // The rows that have outliers left.
    int64_t listed = 0;
    for (int o = 0; o < kOutputs; ++o) {
      list[listed] = o;
      listed += removed[o] != 0 ? 1 : 0;
    }
    // Each turn of the loop lists one outlier of each row that has any left.
    int64_t count = outlier_count_;
    while (listed > 0) {
      const int64_t rows = listed;
      listed = 0;
      for (int64_t i = 0; i < rows; ++i) {
        const int o = list[i];
        const int64_t quad = __builtin_ctzll(removed[o]);
        outliers_[count++] = {
            .weights = Load<Quad>(strip.rows[o] + channel + 4 * quad),
            .code_offset = static_cast<uint16_t>((span * kSpanChannels / 4 + quad) * kLanes),
            .sum_offset = static_cast<uint16_t>(o * kLanes)};
        removed[o] &= removed[o] - 1;
        list[listed] = o;
        listed += removed[o] != 0 ? 1 : 0;
      }
    }
    outlier_count_ = count;
  }

  // FinishRow sets the row's `starts`, and returns the mask of its groups that meet condition 2.
  template <int kQuads>
  static SP_INLINE I FinishRow(PackedRow& row, Shorts limits) {
    Shorts total = {};
    Shorts squares = {};
    for (int q = 0; q < kQuads; ++q) {
      total -= PairSums(row.weights[q]);
      squares = AddSquares(squares, row.weights[q]);
    }
    row.starts = total * kCodeBias;
    return Within(squares, limits);
  }

  // RemoveLargest sets to zero the largest quad of each group in the mask `groups`. It returns a
  // bit for each quad that it removed.
  template <int kQuads>
  static SP_INLINE uint64_t RemoveLargest(PackedRow& row, I groups) {
    // A key is 8 times the sum of a quad's squares, plus the quad's place in its group.
    I largest = {};
    for (int q = 0; q < kQuads; ++q) {
      const auto squares = __m256i(PairSquares(row.weights[q]));
      const I key = I(_mm256_madd_epi16(squares, _mm256_set1_epi16(8))) + q;
      largest = key > largest ? key : largest;
    }
    uint64_t removed = 0;
    for (int q = 0; q < kQuads; ++q) {
      const I chosen = groups & ((largest & 7) == q);
      row.weights[q] &= ~chosen;
      removed |= Bits(chosen) << q * kLanes;
    }
    return removed;
  }

  static SP_INLINE I SplatLane(const void* vector, int64_t lane) {
    return M::SplatQuad(static_cast<const Quad*>(vector) + lane);
  }

  // A group's codes stay in 12 registers while they are multiplied with every output's weights. The
  // other 4 registers hold the short sums, the weights and a product.
  template <int kCount, int kQuads>
  SP_NOINLINE void MultiplySpan(const StripProduct& product, int64_t span) const {
    const Quad* const first_codes = product.codes + span * kSpanChannels / 4 * kLanes;
    const int64_t panel_quads = product.panel_quads;
    int32_t* const first_sums = product.sums;
    const int64_t panel_sums = product.panel_sums;
    for (int64_t k = 0; k < kQuads * kBytes; k += kCacheLine) {
      product.ahead.Fetch(span * kSpanChannels + k);
    }
#pragma GCC unroll 1
    for (int64_t g = 0; g < kLanes; ++g) {
      I codes[kQuads][kCount];
#pragma GCC unroll 12
      for (int i = 0; i < kQuads * kCount; ++i) {
        const Quad* from =
            first_codes + i % kCount * panel_quads + (i / kCount * kLanes + g) * kLanes;
        codes[i / kCount][i % kCount] = Load<I>(from);
      }
      // Handling four outputs in each iteration saves most of the loop's overhead.
      for (int first = 0; first < kOutputs; first += 4) {
#pragma GCC unroll 4
        for (int i = 0; i < 4; ++i) {
          AddGroup(codes, packed_[span][first + i], g, first_sums + (first + i) * kLanes,
                   panel_sums);
        }
      }
    }
  }

  // AddGroup adds the products of `codes` with group g of `row` to one output's sums. It uses
  // inline assembly, since GCC would reorder intrinsics and run out of registers.
  template <int kCount, int kQuads>
  static SP_INLINE void AddGroup(const I (&codes)[kQuads][kCount], const PackedRow& row, int64_t g,
                                 int32_t* to, int64_t panel_sums) {
    static constexpr Shorts kOnes = 1 + Shorts{};
    const I start = SplatLane(&row.starts, g);
    I sums[kCount];
#pragma GCC unroll 6
    for (int q = 0; q < kQuads; ++q) {
      const I weights = SplatLane(&row.weights[q], g);
#pragma GCC unroll 2
      for (int p = 0; p < kCount; ++p) {
        I pairs;
        asm volatile("vpmaddubsw %2, %1, %0" : "=x"(pairs) : "x"(codes[q][p]), "x"(weights));
        asm volatile("vpaddw %2, %1, %0"
                     : "=x"(sums[p])
                     : "x"(q == 0 ? start : sums[p]), "x"(pairs));
      }
    }
#pragma GCC unroll 2
    for (int p = 0; p < kCount; ++p) {
      asm volatile("vpmaddwd %1, %0, %0" : "+x"(sums[p]) : "m"(kOnes));
      sums[p] += Load<I>(to + p * panel_sums);
    }
#pragma GCC unroll 2
    for (int p = 0; p < kCount; ++p) Store(sums[p], to + p * panel_sums);
  }

  template <int kCount>
  SP_NOINLINE void MultiplyOutliers(const StripProduct product) const {
    const int64_t count = outlier_count_;
    for (int64_t i = 0; i < count; ++i) {
      const Outlier& outlier = outliers_[i];
      const I weights = M::SplatQuad(&outlier.weights);
      const Quad* codes = product.codes + outlier.code_offset;
      int32_t* const to = product.sums + outlier.sum_offset;
      I sums[kCount];
      for (int p = 0; p < kCount; ++p) {
        sums[p] = V::Dot(Load<I>(to + p * product.panel_sums),
                         SignedCodes(codes + p * product.panel_quads), weights);
      }
      for (int p = 0; p < kCount; ++p) Store(sums[p], to + p * product.panel_sums);
    }
  }

  Shorts limits_[kSpans];
  PackedRow packed_[kSpans][kOutputs];
  int64_t outlier_count_;
  Outlier outliers_[kOutputs * kMostDepth / 4];  // There is room for every quad of a strip.
};

}  // namespace spherepow::cpu
