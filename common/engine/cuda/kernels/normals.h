// Streams of normally distributed random numbers (normals), generated in parallel (spec §3).
//
// A stream's generator gives random integers, called draws. An attempt to make one normal uses one
// or more draws, and may fail. The draws are cut into chunks, one for each thread. IndexNormals
// finds where each chunk's first attempt starts, and how many normals come before that chunk. After
// that, any range of the normals can be written out.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>

#include "common/arithmetic/half.h"
#include "common/protocol/ziggurat.h"

namespace spherepow::gpu {

struct NormalChunk {
  Uint128 state;      // The stream's state at the chunk's first draw.
  uint16_t overhang;  // How many draws the chunk's last attempt takes from the next chunk.
};

// A NormalIndex points to the device memory for `stream_count` streams. `chunks` is the number of
// chunks in each stream.
struct NormalIndex {
  const ZigguratTables* tables;
  Pcg64* streams;
  int64_t stream_count;
  int64_t length;  // How many normals are wanted from each stream.
  int64_t chunks;
  NormalChunk* chunk_starts;  // [stream_count, chunks]
  int64_t* offsets;           // [stream_count, chunks], plus one entry at the end.
  std::byte* scan_space;
  size_t scan_bytes;
  // This flag is set in two cases. One is that the chunks hold too few normals. The other is that a
  // chunk's first attempt does not start where the previous chunk's last attempt ends. Each case
  // has a chance below 10^-40.
  int* failed;
};

// NormalChunks returns how many chunks a stream needs for `length` normals.
int64_t NormalChunks(int64_t length);

// NormalScanBytes returns the value for NormalIndex::scan_bytes. `total_chunks` counts the chunks
// of all streams together.
size_t NormalScanBytes(int64_t total_chunks);

cudaError_t IndexNormals(const NormalIndex& index, cudaStream_t stream);

// WriteInputs writes each stream as one nonce's input. `inputs` is [stream_count, length].
cudaError_t WriteInputs(const NormalIndex& index, Half* inputs, cudaStream_t stream);

// WritePoolCodes writes the weight pool's codes. The pool's stream must be the only stream in
// `index`.
cudaError_t WritePoolCodes(const NormalIndex& index, int8_t* codes, cudaStream_t stream);

// WritePoolValues writes `count` of the weight pool's float16 values, starting at place `first`.
cudaError_t WritePoolValues(const NormalIndex& index, int64_t first, int64_t count, Half* values,
                            cudaStream_t stream);

}  // namespace spherepow::gpu
