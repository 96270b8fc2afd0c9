// Causal attention on int8 codes, with the rotation fused in (spec §5.3).
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

#include "common/arithmetic/scalar.h"
#include "common/engine/gpu/layout.h"

namespace spherepow::gpu {

struct AttentionArguments {
  int nonces;
  HalfRows qkv;          // [nonces · seq_len, padded_qkv]
  const Pair* rotation;  // [seq_len, padded_head / 2]
  HalfRows result;       // [nonces · seq_len, padded_dim]
};

// The shared memory that AttendOnChip needs: one head's keys and values.
inline int64_t AttentionSharedBytes(const Sizes& sizes) {
  return 2 * RoundUp(sizes.seq_len, 32) * sizes.padded_head();
}

// And at most this much for its reductions.
inline constexpr int kAttentionStaticBytes = 1024;

inline bool FitsOnChip(const Sizes& sizes, int shared_bytes) {
  return sizes.head_dim <= 128 &&
         AttentionSharedBytes(sizes) + kAttentionStaticBytes <= shared_bytes;
}

// On the tensor cores. Scores never leave the registers. Needs FitsOnChip with `shared_bytes`.
cudaError_t AttendOnChip(const Sizes& sizes, const AttentionArguments& arguments, int shared_bytes,
                         cudaStream_t stream);

// Where AttendAnyShape keeps keys and values.
struct HeadCodes {
  int8_t* codes;   // [nonces, 2 · n_kv_heads, seq_len, head_dim]
  float* largest;  // [nonces, 2 · n_kv_heads]
};

// Far slower, and has no limits.
cudaError_t AttendAnyShape(const Sizes& sizes, const AttentionArguments& arguments,
                           const HeadCodes& scratch, cudaStream_t stream);

}  // namespace spherepow::gpu
