// The loops of the matrix product. The weights are taken a few rows at a time, and such a set of
// rows is called a strip. The other operand's rows are stored in groups called panels, and a row's
// columns are called channels (kernels.h). Each strip is multiplied with every panel, while the
// next strip is fetched from memory.
//
// The arithmetic is left to a class `Multiplier`, which has:
//   kLanes, the rows in a panel;
//   kCodeBias (0 or 128), which must already be added to each code in the panels;
//   kOutputs, the rows in a strip;
//   kPanels, the most panels that the multiplier takes at once;
//   kMostDepth, the most channels in a strip;
//   kDepthStep: the multiplier is fastest if a strip's number of channels is a multiple of this;
//   TakeCodes(block, channel, depth), called before the first strip of each range of channels;
//   TakeStrip(strip), called before that strip's products;
//   Multiply<kCount>(strip, product), which multiplies the strip with kCount panels.
#pragma once

#include "common/engine/cpu/paths/vector_math.h"

namespace spherepow::cpu {

// The number of rows in a narrow strip. Narrow strips are used when the rows of weights do not
// divide evenly into full strips of kOutputs rows.
inline constexpr int kNarrowStrip = 4;

// A Strip is a range of channels in a few rows of weights.
struct Strip {
  const int8_t* const* rows;
  int64_t outputs;  // The number of rows.
  int64_t channel;  // The first channel.
  int64_t depth;    // The number of channels, a multiple of kDepthUnit.

  // Fetch starts to fetch the cache line at `offset` in each row, into the second-level cache.
  SP_INLINE void Fetch(int64_t offset) const {
    for (int64_t o = 0; o < outputs; ++o) __builtin_prefetch(rows[o] + channel + offset, 0, 2);
  }
};

// A StripProduct describes the product of one strip with a few neighbouring panels.
struct StripProduct {
  const Quad* codes;  // Points into the first panel, at the strip's first channel.
  int64_t panel_quads;
  int32_t* sums;  // Points to the first panel's sums for the strip's first row.
  int64_t panel_sums;
  // If true, `sums` holds the products of earlier channels, and the multiplier adds to them. If
  // false, the multiplier overwrites `sums`.
  bool accumulate;
  Strip ahead;  // The part of the next strip to prefetch while this product is computed.
};

template <typename Multiplier>
class VectorProduct {
 public:
  static void Multiply(const ProductBlock& block) {
    Multiplier multiplier;
    const int64_t end = block.first_channel + block.channels;
    const int64_t ranges = CeilDiv<int64_t>(block.channels, Multiplier::kMostDepth);
    const int64_t step = RoundUp(CeilDiv(block.channels, ranges), Multiplier::kDepthStep);
    for (int64_t channel = block.first_channel; channel < end; channel += step) {
      const int64_t depth = Least(step, end - channel);
      multiplier.TakeCodes(block, channel, depth);
      for (int64_t output = 0; output < block.outputs;) {
        const Strip strip = StripAt(block, output, channel, depth);
        multiplier.TakeStrip(strip);
        MultiplyStrip(multiplier, block, strip, output);
        output += strip.outputs;
      }
    }
  }

 private:
  static constexpr int64_t kLanes = Multiplier::kLanes;
  static constexpr int64_t kOutputs = Multiplier::kOutputs;
  static constexpr int kPanels = Multiplier::kPanels;
  static_assert(kOutputUnit % kOutputs == 0 || kOutputs == 6, "narrow strips must fill the rest");
  static_assert(Multiplier::kMostDepth % Multiplier::kDepthStep == 0 &&
                Multiplier::kDepthStep % kDepthUnit == 0);

  static SP_INLINE Strip StripAt(const ProductBlock& block, int64_t output, int64_t channel,
                                 int64_t depth) {
    const bool is_full = (block.outputs - output) % kOutputs == 0;
    return {block.weights + output, is_full ? kOutputs : kNarrowStrip, channel, depth};
  }

  static void MultiplyStrip(Multiplier& multiplier, const ProductBlock& block, const Strip& strip,
                            int64_t output) {
    const int64_t end = strip.channel + strip.depth;
    Strip next = {};
    if (output + strip.outputs < block.outputs) {
      next = StripAt(block, output + strip.outputs, strip.channel, strip.depth);
    } else if (end < block.first_channel + block.channels) {
      next = StripAt(block, 0, end, strip.depth);
    }
    const int64_t share = CeilDiv(kOutputs, CeilDiv<int64_t>(block.panels, kPanels));
    for (int64_t p = 0; p < block.panels; p += kPanels) {
      const StripProduct product = {
          .codes = block.codes + p * block.panel_quads + strip.channel / 4 * kLanes,
          .panel_quads = block.panel_quads,
          .sums = block.sums + (p * block.outputs + output) * kLanes,
          .panel_sums = block.outputs * kLanes,
          .accumulate = strip.channel != block.first_channel,
          .ahead = {next.rows, Least(share, next.outputs), next.channel, next.depth}};
      MultiplyPanels<kPanels>(multiplier, strip, product, block.panels - p);
      // A row that starts in the middle of a cache line reaches into one extra line.
      product.ahead.Fetch(strip.depth - 1);
      next.rows += product.ahead.outputs;
      next.outputs -= product.ahead.outputs;
    }
  }

  // MultiplyPanels multiplies the strip with min(kCount, panels) panels.
  template <int kCount>
  static SP_INLINE void MultiplyPanels(Multiplier& multiplier, const Strip& strip,
                                       const StripProduct& product, int64_t panels) {
    if constexpr (kCount > 1) {
      if (panels < kCount) return MultiplyPanels<kCount - 1>(multiplier, strip, product, panels);
    }
    multiplier.template Multiply<kCount>(strip, product);
  }
};

}  // namespace spherepow::cpu
