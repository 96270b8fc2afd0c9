#include "common/engine/gpu/inputs.h"

#include <algorithm>
#include <utility>

#include "common/engine/gpu/buffers.h"
#include "common/protocol/seeds.h"

namespace spherepow::gpu {

Inputs::Inputs(std::string block_hash, const Sizes& sizes, const ZigguratTables* tables,
               int64_t batch, Arena& arena)
    : block_hash_(std::move(block_hash)),
      sizes_(sizes),
      index_(TakeNormalIndex(arena, tables, batch, int64_t{sizes.seq_len} * sizes.dim)),
      values_(arena.Take<Half>(batch * index_.length)) {}

absl::Status Inputs::Prepare(cudaStream_t stream) {
  SP_ASSIGN_OR_RETURN(stream_, MakeStream());
  SP_ASSIGN_OR_RETURN(generated_, MakeEvent(cudaEventDisableTiming));
  SP_ASSIGN_OR_RETURN(delivered_, MakeEvent(cudaEventDisableTiming));
  SP_CUDA(cudaEventRecord(delivered_.get(), stream));
  return absl::OkStatus();
}

absl::Status Inputs::Start(const std::string& public_key, std::span<const int64_t> nonces) {
  const bool started = public_key == started_key_ &&
                       std::ranges::mismatch(nonces, started_nonces_).in1 == nonces.end();
  if (started || nonces.empty()) return absl::OkStatus();
  started_nonces_.clear();
  std::vector<Pcg64> seeds;
  seeds.reserve(nonces.size());
  for (const int64_t nonce : nonces) {
    seeds.push_back(NonceSeeds{block_hash_, public_key, nonce}.InputStream());
  }
  NormalIndex index = index_;
  index.stream_count = std::ssize(nonces);
  SP_CUDA(cudaStreamWaitEvent(stream_.get(), delivered_.get()));
  SP_RETURN_IF_ERROR(Upload(seeds, index.streams, stream_.get()));
  SP_CUDA(IndexNormals(index, stream_.get()));
  SP_CUDA(WriteInputs(index, values_, stream_.get()));
  SP_CUDA(cudaEventRecord(generated_.get(), stream_.get()));
  started_key_ = public_key;
  started_nonces_.assign(nonces.begin(), nonces.end());
  return absl::OkStatus();
}

absl::Status Inputs::Deliver(const std::string& public_key, std::span<const int64_t> nonces,
                             HalfRows residual, cudaStream_t stream) {
  SP_RETURN_IF_ERROR(Start(public_key, nonces));
  SP_CUDA(cudaStreamWaitEvent(stream, generated_.get()));
  SP_RETURN_IF_ERROR(CopyRows(values_, std::ssize(nonces) * sizes_.seq_len, sizes_.dim,
                              residual.data, residual.stride, stream));
  SP_CUDA(cudaEventRecord(delivered_.get(), stream));
  // A nonce that is asked for again is generated again, since a repeat may be a check of the
  // device.
  started_nonces_.clear();
  return absl::OkStatus();
}

absl::Status Inputs::Check(cudaStream_t stream) const { return CheckNormals(index_, stream); }

}  // namespace spherepow::gpu
