// The functions of scalar.h, computed on whole vectors.
//
// Each CPU path's source file is built with its own instruction set. The file describes that
// instruction set by a class `V` in an unnamed namespace. `V` has these members:
//   kLanes, the number of lanes in a vector;
//   F and I, the types of a vector of floats and of a vector of int32_t;
//   Fma, Min, Max, Sqrt, Round (to nearest even), LoadHalves, StoreHalves, StoreBytes;
//   Dot(sums, biased, codes), which in each lane takes the dot product of the four bytes of
//     `biased` with the four bytes of `codes`, and adds it to `sums`;
//   kBias, which callers add to each byte of `biased`: 128 if Dot needs unsigned bytes, else 0.
//
// Code in this folder may call only two kinds of function: templates that are instantiated with
// `V`, and functions that are always inlined. Any other inline function would be compiled once for
// each path, under the same name. The linker would keep just one of those copies, and the CPU might
// lack that copy's instructions.
#pragma once

#include <cstdint>

#include "common/arithmetic/scalar.h"
#include "common/arithmetic/tree_sum.h"
#include "common/engine/cpu/kernels.h"

#define SP_INLINE inline __attribute__((always_inline))
#define SP_NOINLINE __attribute__((noinline))

namespace spherepow::cpu {

inline constexpr int64_t kCacheLine = 64;

// Xoring a quad with kBiasQuad adds kBias to each of the quad's four codes. A second xor takes the
// bias away.
template <int kBias>
  requires(kBias == 0 || kBias == 128)
inline constexpr auto kBiasQuad = static_cast<Quad>(0x01010101U * kBias);

SP_INLINE int64_t Least(int64_t a, int64_t b) { return a < b ? a : b; }

template <typename Vector>
SP_INLINE Vector Load(const void* from) {
  Vector vector;
  __builtin_memcpy(&vector, from, sizeof vector);
  return vector;
}

template <typename Vector>
SP_INLINE void Store(Vector vector, void* to) {
  __builtin_memcpy(to, &vector, sizeof vector);
}

template <typename V>
struct VectorMath {
  using F = V::F;
  using I = V::I;

  static SP_INLINE F Splat(float value) { return value - F{}; }
  static SP_INLINE I SplatQuad(const void* quad) { return Load<Quad>(quad) + I{}; }
  static SP_INLINE F Float(I value) { return __builtin_convertvector(value, F); }
  static SP_INLINE F Abs(F value) { return BitCast<F>(BitCast<I>(value) & INT32_MAX); }
  static SP_INLINE F Clamp(F value, float least, float most) {
    return V::Min(V::Max(value, Splat(least)), Splat(most));
  }

  static SP_INLINE I MakeQuad(I a, I b, I c, I d) {
    return (a & 255) | (b & 255) << 8 | (c & 255) << 16 | d << 24;
  }

  static SP_INLINE void ToHalf(F value, Half* to) {
    V::StoreHalves(Clamp(value, -kLargestHalf, kLargestHalf), to);
  }
  static SP_INLINE I ToCode(F value) { return V::Round(Clamp(value, -kLargestCode, kLargestCode)); }
  static SP_INLINE F Saturate(F value) { return Clamp(value, 0, 1); }

  static SP_INLINE F Sigmoid(F x) {
    const F z = x * x;
    F p = V::Fma(Splat(kSigmoid9), z, Splat(kSigmoid7));
    p = V::Fma(p, z, Splat(kSigmoid5));
    p = V::Fma(p, z, Splat(kSigmoid3));
    p = V::Fma(p, z, Splat(kSigmoid1));
    return Saturate(V::Fma(p, x, Splat(0.5F)));
  }

  static SP_INLINE F SoftmaxCurve(F u) {
    F p = V::Fma(Splat(kWeight6), u, Splat(kWeight5));
    p = V::Fma(p, u, Splat(kWeight4));
    p = V::Fma(p, u, Splat(kWeight3));
    p = V::Fma(p, u, Splat(kWeight2));
    p = V::Fma(p, u, Splat(kWeight1));
    return V::Fma(p, u, Splat(kWeight0));
  }

  static SP_INLINE F InverseScale(F largest) {
    return largest < 0x1p-64F ? F{} : kLargestCode / largest;
  }
  static SP_INLINE F Scale(F largest) { return largest / kLargestCode; }

  static SP_INLINE F RootMeanSquare(F sum_of_squares, float dim, float eps) {
    return V::Sqrt(sum_of_squares / dim + eps);
  }

  static SP_INLINE void Rotate(F& first, F& second, F cosine, F sine) {
    const F turned = V::Fma(first, cosine, -(second * sine));
    second = V::Fma(first, sine, second * cosine);
    first = turned;
  }

  static SP_INLINE F SoftmaxWeight(I score_gap, F score_scale) {
    return SoftmaxCurve(Saturate(V::Fma(Float(score_gap), score_scale, Splat(1))));
  }

  static SP_INLINE F AddProduct(F residual, I product, F scale) {
    return V::Fma(Float(product), scale, residual);
  }

  static SP_INLINE F HiddenValue(I gate, I up, F gate_scale, F code_scale) {
    const F g = Float(gate);
    return g * Sigmoid(g * gate_scale) * (Float(up) * code_scale);
  }

  // TreeDot computes the tree sum of spec §2.8, in every lane at once.
  template <typename A, typename B>
  static SP_INLINE F TreeDot(int64_t n, const A& a, const B& b) {
    constexpr int kTwig = 8;
    F twigs[kTreeLanes / kTwig];
    for (int twig = 0; twig < kTreeLanes / kTwig; ++twig) {
      F s[kTwig] = {};
      for (int64_t i = twig * kTwig; i < n; i += kTreeLanes) {
#pragma GCC unroll 8
        for (int j = 0; j < kTwig; ++j) {
          if (i + j < n) s[j] = V::Fma(a(i + j), b(i + j), s[j]);
        }
      }
      twigs[twig] = ((s[0] + s[1]) + (s[2] + s[3])) + ((s[4] + s[5]) + (s[6] + s[7]));
    }
    for (int width = kTreeLanes / kTwig / 2; width >= 1; width /= 2) {
      for (int i = 0; i < width; ++i) twigs[i] = twigs[2 * i] + twigs[2 * i + 1];
    }
    return twigs[0];
  }
};

}  // namespace spherepow::cpu
