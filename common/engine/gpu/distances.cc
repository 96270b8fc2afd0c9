#include "common/engine/gpu/distances.h"

#include "common/engine/gpu/buffers.h"
#include "common/engine/gpu/kernels/commitment.h"
#include "common/engine/gpu/kernels/output.h"
#include "common/protocol/seeds.h"

namespace spherepow::gpu {

Distances::Distances(const ModelSpec& spec, const Weights& weights, int64_t batch, Arena& arena)
    : spec_(spec),
      weights_(weights),
      sizes_(SizesOf(spec.shape)),
      logits_(arena.Take<float>(batch * sizes_.vocab_size)),
      streams_(arena.Take<Pcg64>(batch)),
      distances_(arena.Take<double>(batch)) {
  if (sizes_.vocab_size > kLargestSharedPermutation) {
    places_ = arena.Take<uint32_t>(batch * sizes_.vocab_size);
  }
  if (spec.profile == Profile::kSealed) {
    position_digests_ = arena.Take<Digest>(batch * sizes_.seq_len);
    commitments_ = arena.Take<Digest>(batch);
  }
}

absl::Status Distances::Prepare() {
  SP_ASSIGN_OR_RETURN(layers_done_, MakeEvent(cudaEventDisableTiming | cudaEventBlockingSync));
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Pcg64>> Distances::PermutationStreams(const std::string& public_key,
                                                                 std::span<const int64_t> nonces,
                                                                 HalfRows residual,
                                                                 cudaStream_t stream) {
  const int count = static_cast<int>(nonces.size());
  std::vector<Digest> commitments;
  if (spec_.profile == Profile::kSealed) {
    SP_CUDA(Commit(sizes_, {count, residual, position_digests_, commitments_}, stream));
    SP_CUDA(cudaEventSynchronize(layers_done_.get()));
    SP_ASSIGN_OR_RETURN(commitments, Download(commitments_, count, stream));
  }
  std::vector<Pcg64> streams;
  streams.reserve(count);
  for (int i = 0; i < count; ++i) {
    const NonceSeeds seeds{spec_.block_hash, public_key, nonces[i]};
    streams.push_back(commitments.empty() ? seeds.PermutationStream()
                                          : seeds.SealedPermutationStream(commitments[i]));
  }
  return streams;
}

absl::StatusOr<std::vector<Evaluation>> Distances::Compute(const Request& request,
                                                           std::span<const int64_t> nonces,
                                                           HalfRows residual, Probe& probe,
                                                           cudaStream_t stream) {
  const int count = static_cast<int>(nonces.size());
  SP_CUDA(cudaEventRecord(layers_done_.get(), stream));
  SP_CUDA(ComputeLogits(sizes_,
                        {count, residual.LastOfEvery(sizes_.seq_len), weights_.final_gain(),
                         weights_.output(), logits_},
                        stream));
  SP_RETURN_IF_ERROR(probe.Mark("logits"));
  SP_RETURN_IF_ERROR(probe.ShowLogits(spec_.shape.n_layers - 1, logits_));
  SP_ASSIGN_OR_RETURN(const std::vector<Pcg64> streams,
                      PermutationStreams(request.public_key, nonces, residual, stream));
  SP_RETURN_IF_ERROR(Upload(streams, streams_, stream));
  SP_CUDA(ComputeDistances(
      sizes_, {count, logits_, streams_, weights_.target(), places_, distances_}, stream));
  SP_RETURN_IF_ERROR(probe.Mark("permutation and distance"));
  SP_CUDA(cudaEventSynchronize(layers_done_.get()));
  SP_ASSIGN_OR_RETURN(const std::vector<double> distances, Download(distances_, count, stream));

  std::vector<Evaluation> results(count);
  for (int64_t i = 0; i < count; ++i) {
    results[i].distance = distances[i];
    if (request.want_logits) {
      SP_ASSIGN_OR_RETURN(results[i].logits,
                          Download(logits_ + i * sizes_.vocab_size, sizes_.vocab_size, stream));
    }
    if (request.want_residual) {
      SP_ASSIGN_OR_RETURN(results[i].residual,
                          Download(residual.Row(i * sizes_.seq_len), sizes_.seq_len, sizes_.dim,
                                   residual.stride, stream));
    }
  }
  return results;
}

}  // namespace spherepow::gpu
