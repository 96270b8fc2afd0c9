// The float32 steps of the arithmetic, one value at a time, shared by host and device. Vectorised
// versions must give exactly the same bits as these functions. A valid model never passes an
// infinity or a NaN to any of them. "Spec" below means docs/arithmetic.md.
#pragma once

#include <cmath>
#include <cstdint>

#include "common/arithmetic/half.h"
#include "common/arithmetic/portable.h"

namespace spherepow {

inline constexpr float kLargestCode = 127.0F;

// ToCode clamps to −127..127 and rounds to nearest even (spec §2.5).
SP_HOST_DEVICE int ToCode(float value) {
#ifdef __CUDA_ARCH__
  return __float2int_rn(fminf(fmaxf(value, -kLargestCode), kLargestCode));
#else
  const float low = value < -kLargestCode ? -kLargestCode : value;
  return static_cast<int>(std::rint(low > kLargestCode ? kLargestCode : low));
#endif
}

// Saturate clamps to 0..1.
SP_HOST_DEVICE float Saturate(float value) {
#ifdef __CUDA_ARCH__
  return __saturatef(value);
#else
  return value > 0 ? (value < 1 ? value : 1.0F) : 0.0F;
#endif
}

// Sigmoid approximates 1/(1 + e^−x) by 0.5 plus an odd polynomial (spec §2.6). The result is
// clamped to 0..1, which makes it exactly 0 for x below about −6, and exactly 1 for x above about
// 6. The constants below are the coefficients of x, x³ and so on.
inline constexpr float kSigmoid1 = 0x1.f46bb2p-3F;
inline constexpr float kSigmoid3 = -0x1.06d844p-6F;
inline constexpr float kSigmoid5 = 0x1.9fc814p-11F;
inline constexpr float kSigmoid7 = -0x1.58212p-16F;
inline constexpr float kSigmoid9 = 0x1.bb3b2p-23F;

SP_HOST_DEVICE float Sigmoid(float x) {
  const float z = x * x;
  float p = std::fma(kSigmoid9, z, kSigmoid7);
  p = std::fma(p, z, kSigmoid5);
  p = std::fma(p, z, kSigmoid3);
  p = std::fma(p, z, kSigmoid1);
  return Saturate(std::fma(p, x, 0.5F));
}

// SoftmaxCurve approximates 127 · 2^(8u − 8) for u in 0..1 (spec §2.7). The caller rounds the
// result, and gets 0 at u = 0 and 127 at u = 1.
inline constexpr float kWeight0 = 0x1.fda51p-2F;
inline constexpr float kWeight1 = -0x1.3d2ae6p-6F;
inline constexpr float kWeight2 = 0x1.be345cp+5F;
inline constexpr float kWeight3 = -0x1.06125p+8F;
inline constexpr float kWeight4 = 0x1.6ae4a6p+9F;
inline constexpr float kWeight5 = -0x1.9f1e04p+9F;
inline constexpr float kWeight6 = 0x1.b543ap+8F;

SP_HOST_DEVICE float SoftmaxCurve(float u) {
  float p = std::fma(kWeight6, u, kWeight5);
  p = std::fma(p, u, kWeight4);
  p = std::fma(p, u, kWeight3);
  p = std::fma(p, u, kWeight2);
  p = std::fma(p, u, kWeight1);
  return std::fma(p, u, kWeight0);
}

// A weight is its code times kWeightScale (spec §4.1). The code 127 stands for 0.08, which is four
// standard deviations of the weights.
inline constexpr float kWeightScale = static_cast<float>(0.08 / 127);
inline constexpr float kWeightInverseScale = 1587.5F;

SP_HOST_DEVICE int WeightCode(Half weight) { return ToCode(ToFloat(weight) * kWeightInverseScale); }

// These two functions quantise a group of values whose largest magnitude is `largest` (spec §4.2).
// A value's code is ToCode(value · InverseScale(largest)), and one step of a code stands for
// Scale(largest).
SP_HOST_DEVICE float InverseScale(float largest) {
  return largest < 0x1p-64F ? 0.0F : kLargestCode / largest;
}
SP_HOST_DEVICE float Scale(float largest) { return largest / kLargestCode; }

// RootMeanSquare gives the number that the norm divides a row by (spec §5.1). `sum_of_squares` is
// the tree sum of the row's squares.
SP_HOST_DEVICE float RootMeanSquare(float sum_of_squares, float dim, float eps) {
  return std::sqrt(sum_of_squares / dim + eps);
}

// Multiplying a row's codes by the weights' codes gives an integer product. These two functions
// give the scale that converts such a product to a float (spec §5.1, §5.4). NormProductScale also
// applies the norm's division by `root_mean_square`.
SP_HOST_DEVICE float NormProductScale(float largest, float root_mean_square) {
  return Scale(largest) / root_mean_square * kWeightScale;
}
SP_HOST_DEVICE float RowProductScale(float largest) { return Scale(largest) * kWeightScale; }

// Project turns an integer product into one element of attention's query, key or value (spec §5.2).
SP_HOST_DEVICE float Project(int32_t product, float scale) {
  return static_cast<float>(product) * scale;
}

struct Pair {
  float first;
  float second;
};

// Rotate turns `pair` by the angle whose cosine and sine are `turn` (spec §5.3).
SP_HOST_DEVICE Pair Rotate(Pair pair, Pair turn) {
  return {std::fma(pair.first, turn.first, -(pair.second * turn.second)),
          std::fma(pair.first, turn.second, pair.second * turn.first)};
}

// ScoreScale gives the argument `score_scale` of SoftmaxWeight (spec §5.3). SoftmaxWeight
// multiplies the gap between two integer attention scores by that argument. `head_factor` is
// HeadFactor(head_dim).
SP_HOST_DEVICE float ScoreScale(float largest_query, float largest_key, float head_factor) {
  return Scale(largest_query) * Scale(largest_key) * head_factor;
}

// SoftmaxWeight gives the attention weight of one position in the sequence (spec §5.3). The caller
// applies ToCode. `score_gap` is that position's score minus the query's highest score, so the gap
// is at most 0.
SP_HOST_DEVICE float SoftmaxWeight(int32_t score_gap, float score_scale) {
  return SoftmaxCurve(Saturate(std::fma(static_cast<float>(score_gap), score_scale, 1.0F)));
}

// Attention takes a weighted sum of its value vectors, which are stored as codes. MixScale gives
// the factor that turns this integer sum into attention's result (spec §5.3).
SP_HOST_DEVICE float MixScale(float largest_value, int32_t weight_sum) {
  return Scale(largest_value) / static_cast<float>(weight_sum);
}

// AddProduct adds a scaled product to the residual (spec §5.4, §5.6). The caller applies ToHalf.
SP_HOST_DEVICE float AddProduct(float residual, int32_t product, float scale) {
  return std::fma(static_cast<float>(product), scale, residual);
}

// The feed-forward step multiplies an input row x by the matrices w1 and w3, and combines the two
// products into hidden values. It then multiplies the codes of those values by the matrix w2. The
// scale of those codes is predicted from x, and is not measured from the hidden values (spec §5.5).
// The code 127 stands for kHiddenClip · ½ · 0.02² · ‖x‖², where 0.02 is the standard deviation of
// the weights.
inline constexpr double kHiddenClip = 14;
inline constexpr float kHiddenStep = static_cast<float>(kHiddenClip * 127 / 32);

struct FeedForwardScales {
  float gate;    // This scale turns a product with w1 into SiLU's argument.
  float code;    // This scale turns (product with w1) · (product with w3) into a hidden code.
  float output;  // This scale turns a product of hidden codes with w2 into the step's output.
};

// `product_scale` is the row's NormProductScale, and `code_squares` is the sum of the squares of
// the row's codes.
SP_HOST_DEVICE FeedForwardScales PredictScales(float product_scale, int32_t code_squares) {
  const float step = static_cast<float>(code_squares) * kHiddenStep;
  return {.gate = product_scale,
          .code = code_squares == 0 ? 0.0F : 1 / step,
          .output = product_scale * product_scale * step * kWeightScale};
}

// HiddenValue computes a hidden value from `gate`, the product with w1, and `up`, the product with
// w3 (spec §5.5). The caller applies ToCode.
SP_HOST_DEVICE float HiddenValue(int32_t gate, int32_t up, float gate_scale, float code_scale) {
  const auto g = static_cast<float>(gate);
  return g * Sigmoid(g * gate_scale) * (static_cast<float>(up) * code_scale);
}

}  // namespace spherepow
