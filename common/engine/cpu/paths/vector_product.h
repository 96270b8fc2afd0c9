// The matrix product. A strip of weights is copied from the pool into the first-level cache, where
// it meets every panel, while the next strip is fetched from memory.
#pragma once

#include "common/engine/cpu/paths/vector_math.h"

namespace spherepow::cpu {

// The product of one packed strip with one or two panels.
struct StripProduct {
  const int8_t* strip;  // [depth / kDepthUnit][kStripOutputs][kDepthUnit]
  int64_t depth;
  const Quad* codes;
  int64_t panel_quads;
  int32_t* sums;
  int64_t panel_sums;
  bool accumulate;
  // This product's share of the next strip's rows, to be fetched from `next_channel` on.
  const int8_t* const* next_rows;
  int64_t next_row_count;
  int64_t next_channel;

  SP_INLINE void FetchAhead(int64_t channel) const {
    for (int64_t r = 0; r < next_row_count; ++r) {
      __builtin_prefetch(next_rows[r] + next_channel + channel, 0, 2);
    }
  }
};

// Multiplies with V::Dot, holding kOutputs × kPanels sums in registers.
template <typename V, int kOutputs>
struct DotMultiplier {
  using I = V::I;
  static constexpr int kBias = V::kBias;

  template <int kPanels>
  static void Multiply(const StripProduct& product) {
    for (int64_t first = 0; first < kStripOutputs; first += kOutputs) {
      const auto place = [&](int p, int o) {
        return product.sums + p * product.panel_sums + (first + o) * V::kLanes;
      };
      I sums[kPanels][kOutputs];
#pragma GCC unroll 16
      for (int i = 0; i < kPanels * kOutputs; ++i) {
        const int p = i % kPanels;
        sums[p][i / kPanels] = product.accumulate ? Load<I>(place(p, i / kPanels)) : I{};
      }
      const Quad* codes = product.codes;
      for (int64_t k = 0; k < product.depth; k += kDepthUnit) {
        if (first == 0) product.FetchAhead(k);
        const int8_t* weights = product.strip + k * kStripOutputs + first * kDepthUnit;
#pragma GCC unroll 1
        for (int64_t j = 0; j < kDepthUnit; j += 4, codes += V::kLanes) {
#pragma GCC unroll 16
          for (int i = 0; i < kPanels * kOutputs; ++i) {
            const int p = i % kPanels;
            const int o = i / kPanels;
            sums[p][o] = V::Dot(sums[p][o], VectorMath<V>::SplatQuad(weights + o * kDepthUnit + j),
                                Load<I>(codes + p * product.panel_quads));
          }
        }
      }
#pragma GCC unroll 16
      for (int i = 0; i < kPanels * kOutputs; ++i) {
        Store(sums[i % kPanels][i / kPanels], place(i % kPanels, i / kPanels));
      }
    }
  }
};

template <typename V, typename Multiplier>
class VectorProduct {
 public:
  static void Multiply(const ProductBlock& block) {
    const int64_t end = block.first_channel + block.channels;
    const int64_t step =
        RoundUp(CeilDiv(block.channels, CeilDiv(block.channels, block.strip_depth)), kDepthUnit);
    for (int64_t channel = block.first_channel; channel < end; channel += step) {
      const int64_t depth = Least(step, end - channel);
      for (int64_t output = 0; output < block.outputs; output += kStripOutputs) {
        Pack(block.weights + output, channel, depth, block.strip);
        MultiplyStrip(block, output, channel, depth);
      }
    }
    if constexpr (Multiplier::kBias != 0) RemoveBias(block);
  }

 private:
  using I = V::I;
  static constexpr int64_t kLanes = V::kLanes;
  static constexpr Quad kQuadBias = Multiplier::kBias == 0 ? 0 : VectorMath<V>::kQuadBias;

  static void Pack(const int8_t* const* rows, int64_t channel, int64_t depth, int8_t* strip) {
    for (int64_t o = 0; o < kStripOutputs; ++o) {
      const int8_t* row = rows[o] + channel;
      for (int64_t k = 0; k < depth; k += kDepthUnit) {
        for (int64_t j = 0; j < kDepthUnit; j += sizeof(I)) {
          Store(Load<I>(row + k + j) ^ kQuadBias, strip + k * kStripOutputs + o * kDepthUnit + j);
        }
      }
    }
  }

  static void MultiplyStrip(const ProductBlock& block, int64_t output, int64_t channel,
                            int64_t depth) {
    const bool wraps = output + kStripOutputs == block.outputs;
    const int64_t next_channel = wraps ? channel + depth : channel;
    const int8_t* const* next_rows = block.weights + (wraps ? 0 : output + kStripOutputs);
    int64_t rows_left = next_channel < block.first_channel + block.channels ? kStripOutputs : 0;
    const int64_t share = CeilDiv(kStripOutputs, CeilDiv<int64_t>(block.panels, 2));
    for (int64_t p = 0; p < block.panels; p += 2) {
      const StripProduct product = {
          .strip = block.strip,
          .depth = depth,
          .codes = block.codes + p * block.panel_quads + channel / 4 * kLanes,
          .panel_quads = block.panel_quads,
          .sums = block.sums + (p * block.outputs + output) * kLanes,
          .panel_sums = block.outputs * kLanes,
          .accumulate = channel != block.first_channel,
          .next_rows = next_rows,
          .next_row_count = Least(share, rows_left),
          .next_channel = next_channel};
      if (p + 1 < block.panels) {
        Multiplier::template Multiply<2>(product);
      } else {
        Multiplier::template Multiply<1>(product);
      }
      // A row that starts inside a cache line ends in one more.
      product.FetchAhead(depth - 1);
      next_rows += product.next_row_count;
      rows_left -= product.next_row_count;
    }
  }

  // Biased sums may pass 2^31, but are right modulo 2^32, and the true ones fit.
  static void RemoveBias(const ProductBlock& block) {
    for (int64_t p = 0; p < block.panels; ++p) {
      const Quad* codes = block.codes + p * block.panel_quads + block.first_channel / 4 * kLanes;
      I totals[4] = {};
      for (int64_t q = 0; q < block.channels / 4; q += 4) {
        for (int j = 0; j < 4; ++j) {
          totals[j] = V::Dot(totals[j], 0x01010101 + I{}, Load<I>(codes + (q + j) * kLanes));
        }
      }
      using U = V::U;
      const U bias = BitCast<U>(totals[0] + totals[1] + totals[2] + totals[3]) * Multiplier::kBias;
      int32_t* sums = block.sums + p * block.outputs * kLanes;
      for (int64_t i = 0; i < block.outputs * kLanes; i += kLanes) {
        Store(Load<U>(sums + i) - bias, sums + i);
      }
    }
  }
};

}  // namespace spherepow::cpu
