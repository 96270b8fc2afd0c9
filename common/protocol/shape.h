// The model's shape, its limits and the sizes that follow from it (protocol §2).
#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace spherepow {

// A dot product of codes (−127 to 127) is sure to fit an int32_t if it has at most this many terms.
inline constexpr int64_t kMaxInnerDimension = 133144;
static_assert(kMaxInnerDimension == INT32_MAX / (127 * 127));

inline constexpr int64_t kMaxDim = 32768;
inline constexpr int64_t kMaxLayers = 1024;
inline constexpr int64_t kMaxVocabSize = 1 << 20;
inline constexpr int64_t kMaxSeqLen = 32768;

// A Shape gives the model's sizes. Its defaults are the preset `nodedefault`, which is used when a
// request names no shape.
struct Shape {
  int64_t dim = 2048;
  int64_t n_layers = 16;
  int64_t n_heads = 16;
  int64_t n_kv_heads = 16;
  int64_t vocab_size = 8192;
  double ffn_dim_multiplier = 1.3;
  int64_t multiple_of = 1024;
  double norm_eps = 1e-5;
  double rope_theta = 500000;
  bool use_scaled_rope = false;
  int64_t seq_len = 16;

  // These functions need a shape that passes ValidateShape.
  int64_t head_dim() const { return dim / n_heads; }
  int64_t kv_dim() const { return n_kv_heads * head_dim(); }
  int64_t qkv_dim() const { return dim + 2 * kv_dim(); }
  int64_t hidden_dim() const;
  int64_t parameter_count() const;
  int64_t pool_size() const;
  // σ is the standard deviation of the distances over all nonces (protocol §6).
  double sigma() const;

  friend auto operator<=>(const Shape&, const Shape&) = default;
};

// ValidateShape returns InvalidArgument for a bad shape. The message names the field, its value and
// what is allowed.
absl::Status ValidateShape(const Shape& shape);

// PresetShape returns the shape named `mainnet`, `testnet`, `devtest`, `audit`, `nodedefault` or
// `tiny`.
absl::StatusOr<Shape> PresetShape(std::string_view name);

// DescribeShape returns a preset's name. For any other shape, it lists the sizes.
std::string DescribeShape(const Shape& shape);

}  // namespace spherepow
