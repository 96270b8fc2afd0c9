// Helpers that several parts of a GPU model share. They compute sizes, and allocate buffers from an
// Arena of device memory.
#pragma once

#include <cstdint>

#include "common/backend/cuda/runtime.h"
#include "common/engine/cuda/kernels/normals.h"
#include "common/engine/cuda/layout.h"
#include "common/protocol/rotation.h"
#include "common/protocol/shape.h"

namespace spherepow::gpu {

// `shape` must be valid.
inline Sizes SizesOf(const Shape& shape) {
  return {.dim = static_cast<int>(shape.dim),
          .hidden = static_cast<int>(shape.hidden_dim()),
          .seq_len = static_cast<int>(shape.seq_len),
          .n_heads = static_cast<int>(shape.n_heads),
          .n_kv_heads = static_cast<int>(shape.n_kv_heads),
          .head_dim = static_cast<int>(shape.head_dim()),
          .vocab_size = static_cast<int>(shape.vocab_size),
          .norm_eps = static_cast<float>(shape.norm_eps),
          .head_factor = HeadFactor(shape.head_dim())};
}

inline HalfRows TakeHalves(Arena& arena, int64_t rows, int width) {
  return {arena.Take<Half>(rows * width), width};
}

inline CodeMatrix TakeCodes(Arena& arena, int64_t rows, int width, CodeOrder order) {
  auto* const data = arena.Take<int8_t>(CodeMatrix::Bytes(rows, width, order));
  CodeMatrix codes = CodeMatrix::Make(data, rows, width, order);
  if (order == CodeOrder::kHalves) codes.squares = arena.Take<int32_t>(rows);
  return codes;
}

// TakeNormalIndex takes from `arena` the memory of a NormalIndex (kernels/normals.h). The index is
// for `stream_count` random streams, each of `length` normally distributed numbers (normals).
// `tables` must be in device memory.
inline NormalIndex TakeNormalIndex(Arena& arena, const ZigguratTables* tables, int64_t stream_count,
                                   int64_t length) {
  const int64_t chunks = NormalChunks(length);
  const size_t scan_bytes = NormalScanBytes(stream_count * chunks);
  return {.tables = tables,
          .streams = arena.Take<Pcg64>(stream_count),
          .stream_count = stream_count,
          .length = length,
          .chunks = chunks,
          .chunk_starts = arena.Take<NormalChunk>(stream_count * chunks),
          .offsets = arena.Take<int64_t>(stream_count * chunks + 1),
          .scan_space = arena.Take<std::byte>(static_cast<int64_t>(scan_bytes)),
          .scan_bytes = scan_bytes,
          .failed = arena.Take<int>(1)};
}

// CheckNormals waits for the CUDA stream, and returns Internal if the GPU has failed to generate
// any of the normals so far.
inline absl::Status CheckNormals(const NormalIndex& index, cudaStream_t stream) {
  SP_ASSIGN_OR_RETURN(const std::vector<int> failed, Download(index.failed, 1, stream));
  return failed[0] == 0 ? absl::OkStatus()
                        : absl::InternalError("the GPU could not decode a stream of normals");
}

}  // namespace spherepow::gpu
