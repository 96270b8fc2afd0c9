// A multiplier that uses only the dot product V::Dot (vector_math.h). A multiplier does the
// arithmetic of a matrix product. A strip is a few rows of weights, and a panel is a group of rows
// of codes. A multiplier multiplies one strip by several panels. See vector_product.h and
// kernels.h.
//
// This multiplier keeps a small block of sums, called a tile, in registers while it goes through
// all of a strip's channels. The codes stream in from the second-level cache, and the weights are
// read where they lie in the pool. Some instructions need one operand made unsigned, by adding a
// bias of 128. The bias is added to the codes and not to the weights. Adding it to the weights
// would require a copy of them, and that copy costs about 5% of the speed with AVX-512.
#pragma once

#include "common/engine/cpu/paths/vector_product.h"

namespace spherepow::cpu {

// A tile's sums take kTilePanels × kTileOutputs vector registers, and the operands take another
// kTilePanels + 1. kPanelBias is the bias of the codes in the panels. It usually equals the bias
// that V::Dot needs, but may differ if another multiplier shares the panels.
template <typename V, int kTilePanels, int kTileOutputs, int64_t kStripDepth,
          int kPanelBias = V::kBias>
class DotMultiplier {
 public:
  static constexpr int64_t kLanes = V::kLanes;
  static constexpr int kCodeBias = kPanelBias;
  static constexpr int kOutputs = kTileOutputs;
  static constexpr int kPanels = kTilePanels;
  static constexpr int64_t kMostDepth = kStripDepth;
  static constexpr int64_t kDepthStep = kDepthUnit;

  void TakeCodes(const ProductBlock& block, int64_t channel, int64_t depth) {
    const bool is_last = channel + depth == block.first_channel + block.channels;
    next_codes_ = block.codes + (channel + depth) / 4 * kLanes;
    code_pieces_left_ = is_last ? 0 : block.panels * kLanes;
  }

  void TakeStrip(const Strip& strip) {
    if constexpr (V::kBias != 0) {
      if (strip.outputs == kOutputs) return FindStarts<kOutputs>(strip);
      FindStarts<kNarrowStrip>(strip);
    }
  }

  template <int kCount>
  void Multiply(const Strip& strip, const StripProduct& product) {
    ChooseFetches(strip, product);
    if (strip.outputs == kOutputs) return MultiplyTile<kCount, kOutputs>(strip, product);
    MultiplyTile<kCount, kNarrowStrip>(strip, product);
  }

 private:
  using M = VectorMath<V>;
  using I = V::I;
  static constexpr int64_t kBytes = sizeof(I);

  // Each turn of a tile's loop advances 16 bytes along the strip's rows, and prefetches one cache
  // line of 64 bytes. So the whole loop has time to prefetch four pieces of memory, each as long as
  // a row of the strip. kFetches is that number of pieces.
  static constexpr int64_t kTurnChannels = 16;
  static constexpr int kFetches = kCacheLine / kTurnChannels;

  // FindStarts sets the value that each output's sum starts from. To cancel the codes' bias, that
  // value is −V::kBias times the sum of the output's weights. A load that crosses cache lines is
  // slow here, so FindStarts uses aligned loads, except at the two ends of each row.
  template <int kRows>
  SP_NOINLINE void FindStarts(const Strip& strip) {
    static constexpr I kOnesThenZeros[2] = {~I{}, I{}};
    constexpr I kBiases = kBiasQuad<V::kBias> + I{};
    const int8_t* middles[kRows];
    I totals[kRows];
    for (int o = 0; o < kRows; ++o) {
      const int8_t* row = strip.rows[o] + strip.channel;
      const int64_t head = -reinterpret_cast<uintptr_t>(row) % kBytes;
      const I is_head = Load<I>(reinterpret_cast<const int8_t*>(kOnesThenZeros) + kBytes - head);
      const I ends = (Load<I>(row) & is_head) | (Load<I>(row + strip.depth - kBytes) & ~is_head);
      totals[o] = V::Dot(I{}, kBiases, ends);
      middles[o] = row + head;
    }
    for (int64_t k = 0; k < strip.depth - kBytes; k += kBytes) {
      for (int o = 0; o < kRows; ++o) {
        totals[o] = V::Dot(totals[o], kBiases, Load<I>(middles[o] + k));
      }
    }
    for (int o = 0; o < kRows; ++o) starts_[o] = -SumLanes(totals[o]);
  }

  static SP_INLINE int32_t SumLanes(I values) {
    using Four = int32_t __attribute__((vector_size(16)));
    Four sums = {};
    for (int j = 0; j < kLanes; j += 4) {
      sums += Load<Four>(reinterpret_cast<const int32_t*>(&values) + j);
    }
    return sums[0] + sums[1] + sums[2] + sums[3];
  }

  // ChooseFetches chooses the kFetches pieces of memory that MultiplyTile will prefetch. It picks:
  // 1. Rows of the next strip.
  // 2. If those are too few, up to two pieces of the codes that will be needed after the strip's
  //    channels. Each panel has kLanes such pieces.
  // 3. For the rest, a row of the current strip. That does nothing useful, but skipping a prefetch
  //    would need a slower branch in the tile's loop.
  SP_INLINE void ChooseFetches(const Strip& strip, const StripProduct& product) {
    for (int64_t i = 0; i < kFetches; ++i) {
      if (i < product.ahead.outputs) {
        fetches_[i] = product.ahead.rows[i] + product.ahead.channel;
      } else if (i >= kFetches - 2 && code_pieces_left_ > 0) {
        const int64_t piece = --code_pieces_left_;
        const Quad* panel = next_codes_ + piece / kLanes * product.panel_quads;
        fetches_[i] = reinterpret_cast<const int8_t*>(panel) + piece % kLanes * strip.depth;
      } else {
        fetches_[i] = strip.rows[0] + strip.channel;
      }
    }
  }

  // This function uses nearly all registers. Measure after any change, since even a small one can
  // make GCC spill.
  template <int kCount, int kRows>
  SP_NOINLINE void MultiplyTile(const Strip& strip, const StripProduct& product) const {
    static_assert(kMostDepth * 2 * 255 * 127 <= INT32_MAX, "a strip's biased sums must fit");
    const int8_t* rows[kRows];
    I sums[kCount][kRows];
    for (int o = 0; o < kRows; ++o) {
      rows[o] = strip.rows[o] + strip.channel;
      for (int p = 0; p < kCount; ++p) sums[p][o] = starts_[o] + I{};
    }
    const Quad* panels = product.codes;
    const int64_t panel_quads = product.panel_quads;
    const int64_t depth = strip.depth;
    int64_t k = 0;
    do {
      __builtin_prefetch(fetches_[k / kTurnChannels & (kFetches - 1)] + (k & -kCacheLine));
#pragma GCC unroll 4
      for (int q = 0; q < kTurnChannels / 4; ++q) {
        I codes[kCount];
#pragma GCC unroll 4
        for (int p = 0; p < kCount; ++p) {
          codes[p] = Load<I>(panels + p * panel_quads + q * kLanes);
          codes[p] ^= kBiasQuad<kCodeBias - V::kBias>;
        }
#pragma GCC unroll 6
        for (int o = 0; o < kRows; ++o) {
          const I weights = M::SplatQuad(rows[o] + k + 4 * q);
#pragma GCC unroll 4
          for (int p = 0; p < kCount; ++p) sums[p][o] = Dot(sums[p][o], codes[p], weights);
        }
      }
      k += kTurnChannels;
      panels += kTurnChannels / 4 * kLanes;
    } while (k < depth);

    const bool accumulate = product.accumulate;
    int32_t* to = product.sums;
#pragma GCC unroll 4
    for (int p = 0; p < kCount; ++p, to += product.panel_sums) {
#pragma GCC unroll 6
      for (int o = 0; o < kRows; ++o) {
        Store(accumulate ? sums[p][o] + Load<I>(to + o * kLanes) : sums[p][o], to + o * kLanes);
      }
    }
  }

  // Without a bias, the operands may come in either order. The codes then go last, because V::Dot
  // is faster when consecutive calls have the same last operand.
  static SP_INLINE I Dot(I sums, I codes, I weights) {
    return V::kBias == 0 ? V::Dot(sums, weights, codes) : V::Dot(sums, codes, weights);
  }

  // This points into the first panel, at the start of the next range of channels.
  const Quad* next_codes_ = nullptr;
  int64_t code_pieces_left_ = 0;
  const int8_t* fetches_[kFetches] = {};
  int32_t starts_[kOutputs] = {};
};

}  // namespace spherepow::cpu
