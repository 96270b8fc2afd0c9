// One head's attention (spec §5.3). Each lane of a vector works on the query of a different
// position. Each position is one row of the input. A panel is kLanes rows, interleaved so that
// their values for one channel are adjacent. A quad is four neighbouring codes (kernels.h).
#pragma once

#include "common/engine/cpu/paths/vector_math.h"

namespace spherepow::cpu {

template <typename V>
class VectorAttention {
 public:
  static void Attend(const HeadBlock& head) {
    const VectorAttention attention(head);
    const F key_scale = M::Scale(attention.CodeKeys());
    const F value_scale = M::Scale(attention.CodeValues());
    for (int64_t t = 0; t < head.seq_len; t += kLanes) {
      const F query_scale = M::Scale(attention.CodeQueries(t));
      const int64_t visible = RoundUp(Least(t + kLanes, head.seq_len), 4);
      const I weight_sum = attention.Weigh(t, visible, query_scale * key_scale * head.head_factor);
      attention.Mix(t, visible, weight_sum, value_scale / M::Float(weight_sum));
    }
  }

 private:
  using M = VectorMath<V>;
  using F = V::F;
  using I = V::I;
  static constexpr int64_t kLanes = V::kLanes;

  explicit VectorAttention(const HeadBlock& head)
      : head_(head),
        positions_(RoundUp(head.seq_len, kMostLanes)),
        quads_(CeilDiv<int64_t>(head.head_dim, 4)),
        staged_(reinterpret_cast<float*>(head.scratch)),
        scores_(reinterpret_cast<int32_t*>(staged_ + 4 * quads_ * positions_)),
        queries_(scores_ + positions_ * kLanes),
        keys_(queries_ + quads_ * kLanes),
        values_(reinterpret_cast<int8_t*>(keys_ + quads_ * positions_)) {}

  // FillsPanel returns whether the kLanes positions that start at position `t` fill exactly one
  // panel. A panel that they fill only in part may also hold rows of another nonce in the batch.
  SP_INLINE bool FillsPanel(int64_t t) const {
    return (head_.first_row + t) % kLanes == 0 && t + kLanes <= head_.seq_len;
  }

  SP_INLINE int64_t Place(int64_t t, int64_t channel, int64_t width) const {
    const auto row = static_cast<uint64_t>(head_.first_row + t);
    return (row / kLanes * width + channel) * kLanes + row % kLanes;
  }

  // Read returns one channel at the kLanes positions that start at `t`. It gives zero for any
  // position beyond the end of the sequence.
  SP_INLINE F Read(int64_t t, int64_t channel) const {
    if (FillsPanel(t)) return V::LoadHalves(head_.qkv + Place(t, channel, head_.qkv_dim));
    Half some[kLanes] = {};
    for (int64_t j = 0; j < Least(kLanes, head_.seq_len - t); ++j) {
      some[j] = head_.qkv[Place(t + j, channel, head_.qkv_dim)];
    }
    return V::LoadHalves(some);
  }

  SP_INLINE void Write(int64_t t, int64_t channel, F value) const {
    if (FillsPanel(t)) return M::ToHalf(value, head_.result + Place(t, channel, head_.dim));
    Half some[kLanes];
    M::ToHalf(value, some);
    for (int64_t j = 0; j < Least(kLanes, head_.seq_len - t); ++j) {
      head_.result[Place(t + j, channel, head_.dim)] = some[j];
    }
  }

  SP_INLINE float* Staged(int64_t t, int64_t i) const {
    return staged_ + t * 4 * quads_ + i * kLanes;
  }

  // Stage copies one head's queries, keys or values into `staged_`. It covers the kLanes positions
  // that start at `t`, and returns the largest magnitude at each position.
  F Stage(int64_t t, int64_t channel, bool rotate) const {
    F largest = {};
    for (int64_t i = 0; i < 4 * quads_; i += 2) {
      F first = {};
      F second = {};
      if (i < head_.head_dim) {
        first = Read(t, channel + i);
        second = Read(t, channel + i + 1);
        const float* turn = head_.rotation + i * positions_ + t;
        if (rotate) M::Rotate(first, second, Load<F>(turn), Load<F>(turn + positions_));
      }
      Store(first, Staged(t, i));
      Store(second, Staged(t, i + 1));
      largest = V::Max(largest, V::Max(M::Abs(first), M::Abs(second)));
    }
    return largest;
  }

  // StageAll calls Stage for all positions. It returns the largest magnitude of all, repeated in
  // every lane.
  F StageAll(int64_t channel, bool rotate) const {
    F by_lane = {};
    for (int64_t t = 0; t < head_.seq_len; t += kLanes) {
      by_lane = V::Max(by_lane, Stage(t, channel, rotate));
    }
    float largest = 0;
    for (int j = 0; j < kLanes; ++j) largest = by_lane[j] > largest ? by_lane[j] : largest;
    return M::Splat(largest);
  }

  SP_INLINE I Code(int64_t t, int64_t i, F inverse) const {
    return M::ToCode(Load<F>(Staged(t, i)) * inverse);
  }

  SP_INLINE I CodeQuad(int64_t t, int64_t quad, F inverse) const {
    return M::MakeQuad(Code(t, 4 * quad, inverse), Code(t, 4 * quad + 1, inverse),
                       Code(t, 4 * quad + 2, inverse), Code(t, 4 * quad + 3, inverse));
  }

  // The next three functions turn keys, values and queries into codes. Each returns the largest
  // magnitude of its input.
  F CodeKeys() const {
    const F largest = StageAll(head_.key_channel, true);
    const F inverse = M::InverseScale(largest);
    for (int64_t t = 0; t < head_.seq_len; t += kLanes) {
      for (int64_t q = 0; q < quads_; ++q) {
        Store(CodeQuad(t, q, inverse) ^ kBiasQuad<V::kBias>, keys_ + q * positions_ + t);
      }
    }
    return largest;
  }

  F CodeValues() const {
    const F largest = StageAll(head_.value_channel, false);
    const F inverse = M::InverseScale(largest);
    for (int64_t t = 0; t < head_.seq_len; t += kLanes) {
      for (int64_t i = 0; i < 4 * quads_; ++i) {
        // kBias is 0 or 128. Flipping a byte's top bit adds 128 to it. The xor also flips the
        // higher bits, which keeps the result within int8_t, as StoreBytes requires.
        V::StoreBytes(Code(t, i, inverse) ^ -V::kBias, values_ + i * positions_ + t);
      }
    }
    return largest;
  }

  F CodeQueries(int64_t t) const {
    const F largest = Stage(t, head_.query_channel, true);
    const F inverse = M::InverseScale(largest);
    for (int64_t q = 0; q < quads_; ++q) Store(CodeQuad(t, q, inverse), queries_ + q * kLanes);
    return largest;
  }

  // Weigh computes the softmax weights, stores them as quads in `scores_`, and returns their sum.
  // The keys' codes have V::kBias added. That shifts all of a query's scores by the same amount, so
  // the gaps between the scores do not change.
  I Weigh(int64_t t, int64_t visible, F score_scale) const {
    I position = {};
    for (int j = 0; j < kLanes; ++j) position[j] = static_cast<int32_t>(t + j);
    I best = INT32_MIN + I{};
    for (int32_t s = 0; s < visible; s += 4) {
      I scores[4] = {};
      for (int64_t q = 0; q < quads_; ++q) {
        const I query = Load<I>(queries_ + q * kLanes);
        for (int j = 0; j < 4; ++j) {
          scores[j] = V::Dot(scores[j], M::SplatQuad(keys_ + q * positions_ + s + j), query);
        }
      }
      for (int j = 0; j < 4; ++j) {
        Store(scores[j], scores_ + (s + j) * kLanes);
        const I seen = position >= s + j ? scores[j] : best;
        best = seen > best ? seen : best;
      }
    }
    I sum = {};
    for (int32_t s = 0; s < visible; s += 4) {
      I weights[4];
      for (int j = 0; j < 4; ++j) {
        const I gap = Load<I>(scores_ + (s + j) * kLanes) - best;
        weights[j] = position >= s + j ? M::ToCode(M::SoftmaxWeight(gap, score_scale)) : I{};
        sum += weights[j];
      }
      Store(M::MakeQuad(weights[0], weights[1], weights[2], weights[3]), scores_ + s / 4 * kLanes);
    }
    return sum;
  }

  void Mix(int64_t t, int64_t visible, I weight_sum, F mix_scale) const {
    const I unbias = weight_sum * -V::kBias;
    for (int64_t i = 0; i < head_.head_dim; i += 4) {
      I sums[4] = {unbias, unbias, unbias, unbias};
      for (int64_t s = 0; s < visible; s += 4) {
        const I weights = Load<I>(scores_ + s / 4 * kLanes);
        for (int j = 0; j < 4; ++j) {
          sums[j] = V::Dot(sums[j], M::SplatQuad(values_ + (i + j) * positions_ + s), weights);
        }
      }
      for (int j = 0; j < 4; ++j) {
        if (i + j < head_.head_dim) {
          Write(t, head_.query_channel + i + j, M::Float(sums[j]) * mix_scale);
        }
      }
    }
  }

  const HeadBlock head_;
  const int64_t positions_;
  const int64_t quads_;
  float* const staged_;    // [position / kLanes][channel][lane]
  int32_t* const scores_;  // [key's position][lane]
  Quad* const queries_;    // [quad][lane]
  Quad* const keys_;       // [quad][position]
  int8_t* const values_;   // [channel][position]
};

}  // namespace spherepow::cpu
