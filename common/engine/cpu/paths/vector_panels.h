// The steps that work on one panel: norms, quantisation, turning a product's sums into results, and
// the logits. A panel is a few rows that are stored side by side (kernels.h).
#pragma once

#include "common/engine/cpu/paths/vector_math.h"

namespace spherepow::cpu {

// The codes that these steps store have kCodeBias added.
template <typename V, int kCodeBias>
struct VectorPanels {
  using M = VectorMath<V>;
  using F = V::F;
  using I = V::I;
  static constexpr int64_t kLanes = V::kLanes;
  static constexpr Quad kCodeMask = kBiasQuad<kCodeBias>;

  // StoreCodes stores code(i) for each channel i below `width`. It then pads the rows with zero
  // codes, up to a multiple of kDepthUnit channels.
  template <typename Code>
  static SP_INLINE void StoreCodes(int64_t width, Quad* codes, const Code& code) {
    int64_t i = 0;
    for (; i + 4 <= width; i += 4, codes += kLanes) {
      Store(M::MakeQuad(code(i), code(i + 1), code(i + 2), code(i + 3)) ^ kCodeMask, codes);
    }
    for (; i < RoundUp(width, kDepthUnit); i += 4, codes += kLanes) {
      I last[3] = {};
      for (int j = 0; i + j < width; ++j) last[j] = code(i + j);
      Store(M::MakeQuad(last[0], last[1], last[2], I{}) ^ kCodeMask, codes);
    }
  }

  template <typename Value>
  static SP_INLINE F Largest(int64_t width, const Value& value) {
    F largest = {};
    for (int64_t i = 0; i < width; ++i) largest = V::Max(largest, M::Abs(value(i)));
    return largest;
  }

  static void Norm(const Half* residual, const Half* gain, int64_t width, float eps, Quad* codes,
                   const NormScales& scales) {
    const auto value = [&](int64_t i) { return V::LoadHalves(residual + i * kLanes); };
    const auto gained = [&](int64_t i) { return value(i) * ToFloat(gain[i]); };
    const F largest = Largest(width, gained);
    const F inverse = M::InverseScale(largest);
    I squares = {};
    StoreCodes(width, codes, [&](int64_t i) {
      const I code = M::ToCode(gained(i) * inverse);
      squares += code * code;
      return code;
    });
    const F root_mean_square =
        M::RootMeanSquare(M::TreeDot(width, value, value), static_cast<float>(width), eps);
    const F product = M::Scale(largest) / root_mean_square * kWeightScale;
    const F step = M::Float(squares) * kHiddenStep;
    Store(product, scales.product);
    Store(squares == 0 ? F{} : 1 / step, scales.hidden_code);
    Store(product * product * step * kWeightScale, scales.hidden_output);
  }

  static void Project(const int32_t* sums, int64_t width, const float* scales, Half* values) {
    const F scale = Load<F>(scales);
    for (int64_t i = 0; i < width * kLanes; i += kLanes) {
      M::ToHalf(M::Float(Load<I>(sums + i)) * scale, values + i);
    }
  }

  static void Quantise(const Half* values, int64_t width, Quad* codes, float* scales) {
    const auto value = [&](int64_t i) { return V::LoadHalves(values + i * kLanes); };
    const F largest = Largest(width, value);
    const F inverse = M::InverseScale(largest);
    StoreCodes(width, codes, [&](int64_t i) { return M::ToCode(value(i) * inverse); });
    Store(M::Scale(largest) * kWeightScale, scales);
  }

  static void AddProducts(const int32_t* sums, int64_t parts, int64_t part_stride, int64_t width,
                          const float* scales, Half* residual) {
    const F scale = Load<F>(scales);
    for (int64_t i = 0; i < width * kLanes; i += kLanes) {
      I product = {};
      for (int64_t part = 0; part < parts; ++part)
        product += Load<I>(sums + part * part_stride + i);
      M::ToHalf(M::AddProduct(V::LoadHalves(residual + i), product, scale), residual + i);
    }
  }

  static void Hidden(const int32_t* gates, const int32_t* ups, int64_t width,
                     const float* gate_scales, const float* code_scales, Quad* codes) {
    const F gate_scale = Load<F>(gate_scales);
    const F code_scale = Load<F>(code_scales);
    StoreCodes(width, codes, [&](int64_t i) {
      return M::ToCode(M::HiddenValue(Load<I>(gates + i * kLanes), Load<I>(ups + i * kLanes),
                                      gate_scale, code_scale));
    });
  }

  static void Logits(const Half* output, const float* x, int64_t width, float root_mean_square,
                     float* logits) {
    const auto weight = [&](int64_t i) { return V::LoadHalves(output + i * kLanes); };
    const auto value = [&](int64_t i) { return M::Splat(x[i]); };
    Store(M::TreeDot(width, weight, value) / root_mean_square, logits);
  }
};

}  // namespace spherepow::cpu
