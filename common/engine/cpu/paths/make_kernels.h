// MakeKernels gathers one CPU path's functions into a Kernels table.
#pragma once

#include "common/engine/cpu/paths/vector_attention.h"
#include "common/engine/cpu/paths/vector_panels.h"
#include "common/engine/cpu/paths/vector_product.h"

namespace spherepow::cpu {

template <typename V>
class VectorArrays {
 public:
  static constexpr Elementwise Table() {
    return {.to_half = Map<Same, Half, float>,
            .to_float = Map<Same, float, Half>,
            .to_code = Map<M::ToCode, int8_t, float>,
            .weight_code = Map<WeightCode, int8_t, Half>,
            .saturate = Map<M::Saturate, float, float>,
            .sigmoid = Map<M::Sigmoid, float, float>,
            .softmax_curve = Map<M::SoftmaxCurve, float, float>,
            .inverse_scale = Map<M::InverseScale, float, float>,
            .scale = Map<M::Scale, float, float>,
            .root_mean_square = RootMeanSquares,
            .softmax_weight = Map<M::SoftmaxWeight, float, int32_t, float>,
            .add_product = Map<M::AddProduct, float, float, int32_t, float>,
            .hidden_value = Map<M::HiddenValue, float, int32_t, int32_t, float, float>,
            .rotate = RotatePairs};
  }

 private:
  using M = VectorMath<V>;
  using F = V::F;
  using I = V::I;
  static constexpr int64_t kLanes = V::kLanes;

  static SP_INLINE F Read(const float* from) { return Load<F>(from); }
  static SP_INLINE I Read(const int32_t* from) { return Load<I>(from); }
  static SP_INLINE F Read(const Half* from) { return V::LoadHalves(from); }
  static SP_INLINE void Write(F value, float* to) { Store(value, to); }
  static SP_INLINE void Write(F value, Half* to) { M::ToHalf(value, to); }
  static SP_INLINE void Write(I value, int8_t* to) { V::StoreBytes(value, to); }

  template <typename T>
  static SP_INLINE auto ReadSome(const T* from, int64_t n) {
    T some[kLanes] = {};
    __builtin_memcpy(some, from, n * sizeof(T));
    return Read(some);
  }

  template <typename Function, typename Result, typename... Arguments>
  static SP_INLINE void Apply(const Function& function, int64_t n, Result* results,
                              const Arguments*... arguments) {
    int64_t i = 0;
    for (; i + kLanes <= n; i += kLanes) Write(function(Read(arguments + i)...), results + i);
    if (i >= n) return;
    Result some[kLanes];
    Write(function(ReadSome(arguments + i, n - i)...), some);
    __builtin_memcpy(results + i, some, (n - i) * sizeof(Result));
  }

  template <auto kFunction, typename Result, typename... Arguments>
  static void Map(const Arguments*... arguments, int64_t n, Result* results) {
    Apply([](auto... vectors) { return kFunction(vectors...); }, n, results, arguments...);
  }

  static F Same(F value) { return value; }
  static I WeightCode(F weight) { return M::ToCode(weight * kWeightInverseScale); }

  static void RootMeanSquares(const float* sums, float dim, float eps, int64_t n, float* results) {
    Apply([&](F sum) { return M::RootMeanSquare(sum, dim, eps); }, n, results, sums);
  }

  static void RotatePairs(const Pair* pairs, const Pair* turns, int64_t n, Pair* results) {
    for (int64_t i = 0; i < n; i += kLanes) {
      const int64_t count = Least(kLanes, n - i);
      F parts[4] = {};
      for (int64_t j = 0; j < count; ++j) {
        parts[0][j] = pairs[i + j].first;
        parts[1][j] = pairs[i + j].second;
        parts[2][j] = turns[i + j].first;
        parts[3][j] = turns[i + j].second;
      }
      M::Rotate(parts[0], parts[1], parts[2], parts[3]);
      for (int64_t j = 0; j < count; ++j) results[i + j] = {parts[0][j], parts[1][j]};
    }
  }
};

// `Multiplier` is described in vector_product.h. By default, `multiply` is VectorProduct::Multiply
// from that header. A path that needs extra steps passes its own function instead.
template <typename V, typename Multiplier>
constexpr Kernels MakeKernels(
    const char* name, int64_t block_rows,
    void (*multiply)(const ProductBlock&) = VectorProduct<Multiplier>::Multiply) {
  using Panels = VectorPanels<V, Multiplier::kCodeBias>;
  return {.name = name,
          .lanes = V::kLanes,
          .code_mask = Panels::kCodeMask,
          .block_rows = block_rows,
          .multiply = multiply,
          .attend = VectorAttention<V>::Attend,
          .norm = Panels::Norm,
          .project = Panels::Project,
          .quantise = Panels::Quantise,
          .add_products = Panels::AddProducts,
          .hidden = Panels::Hidden,
          .logits = Panels::Logits,
          .elementwise = VectorArrays<V>::Table()};
}

}  // namespace spherepow::cpu
