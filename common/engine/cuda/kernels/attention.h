// Causal attention on int8 tensor cores, with the rotation fused in (spec §5.3). Scores never leave
// the registers.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

#include "common/arithmetic/scalar.h"
#include "common/engine/cuda/layout.h"

namespace spherepow::gpu {

// The kernels cut a head's keys into blocks of this many positions. They also cut a head's
// dimensions into slices of this many dimensions.
inline constexpr int kAttentionBlock = 32;

// The longest sequence that AttendShort can handle, in positions.
inline constexpr int kShortPositions = 8;

// AttentionSharedBytes returns the shared memory that AttendOnChip needs: one head's keys and
// values.
inline int64_t AttentionSharedBytes(const Sizes& sizes) {
  return 2 * RoundUp(sizes.seq_len, kAttentionBlock) * sizes.padded_head();
}

// Besides AttentionSharedBytes, AttendOnChip needs at most this many bytes of shared memory for its
// reductions.
inline constexpr int kAttentionStaticBytes = 1024;

// The kernels differ in where they keep a head's keys and values. kShort uses registers, kOnChip
// shared memory, and kAnyShape device memory.
enum class AttentionKernel { kShort, kOnChip, kAnyShape };

constexpr const char* AttentionName(AttentionKernel kernel) {
  constexpr const char* kNames[] = {"attention in registers", "attention in shared memory",
                                    "attention in device memory"};
  return kNames[static_cast<int>(kernel)];
}

// ChooseAttention returns the fastest kernel that can handle the shape. `shared_bytes` is the most
// shared memory that a thread block may use.
inline AttentionKernel ChooseAttention(const Sizes& sizes, int shared_bytes) {
  if (sizes.head_dim > 128 || sizes.head_dim % 4 != 0) return AttentionKernel::kAnyShape;
  if (sizes.seq_len <= kShortPositions && sizes.head_dim % 8 == 0) return AttentionKernel::kShort;
  return AttentionSharedBytes(sizes) + kAttentionStaticBytes <= shared_bytes
             ? AttentionKernel::kOnChip
             : AttentionKernel::kAnyShape;
}

struct AttentionArguments {
  int nonces;
  HalfRows qkv;          // [nonces · seq_len, padded_qkv]
  const Pair* rotation;  // [seq_len, padded_head / 2]
  HalfRows result;       // [nonces · seq_len, padded_dim]
};

// Call AttendShort only if ChooseAttention returns kShort for the shape, and AttendOnChip only if
// ChooseAttention returns kOnChip.
cudaError_t AttendShort(const Sizes& sizes, const AttentionArguments& arguments,
                        cudaStream_t stream);
cudaError_t AttendOnChip(const Sizes& sizes, const AttentionArguments& arguments, int shared_bytes,
                         cudaStream_t stream);

// AnyShapeLayout says how AttendAnyShape cuts a head into blocks of positions and slices of
// dimensions. The kernel works on a few slices at a time, and these are called a group.
struct AnyShapeLayout {
  int blocks;
  int group_slices;  // A group has 1, 2 or 4 slices.
  int slices;        // The number of slices is padded to whole groups.

  explicit AnyShapeLayout(const Sizes& sizes)
      : blocks(CeilDiv(sizes.seq_len, kAttentionBlock)),
        group_slices(sizes.head_dim > 64 ? 4 : CeilDiv(sizes.head_dim, kAttentionBlock)),
        slices(CeilDiv(sizes.head_dim, group_slices * kAttentionBlock) * group_slices) {}

  SP_HOST_DEVICE int64_t head_bytes() const {
    return int64_t{blocks} * slices * kAttentionBlock * kAttentionBlock;
  }
};

// AttentionScratch is where AttendAnyShape keeps its codes.
struct AttentionScratch {
  int8_t* queries;  // [nonces, n_heads, head_bytes]
  int8_t* keys;     // [nonces, n_kv_heads, head_bytes]
  int8_t* values;   // [nonces, n_kv_heads, head_bytes]
  float* largest;  // [nonces, n_kv_heads, 2]: the largest magnitude of the keys, and of the values.
};

cudaError_t AttendAnyShape(const Sizes& sizes, const AttentionArguments& arguments,
                           const AttentionScratch& scratch, cudaStream_t stream);

}  // namespace spherepow::gpu
