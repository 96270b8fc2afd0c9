#include "common/memory/cuda/cuda_walker.h"

#include <algorithm>
#include <utility>

#include "common/backend/cuda/runtime.h"
#include "common/memory/cuda/kernels.h"

namespace spherepow::memory {
namespace {

class CudaDataSet final : public DataSet {
 public:
  CudaDataSet(int ordinal, gpu::Stream stream, int64_t items)
      : ordinal_(ordinal),
        size_(items),
        stream_(std::move(stream)),
        arena_(stream_.get()),
        found_(arena_.Take<FoundProofs>(1)),
        fold_(arena_.Take<uint32_t>(1)),
        repeated_(arena_.Take<KeyedProof>(kMostRepeats)),
        digests_(arena_.Take<uint64_t>(kMostRepeats)),
        items_(arena_.Take<GpuItem>(items)) {}

  // The members free their memory on the current device.
  ~CudaDataSet() override { static_cast<void>(cudaSetDevice(ordinal_)); }

  absl::Status Fill(const Key& data_key, const CancelCheck& cancelled) {
    // A piece takes an H100 a twentieth of a second, and a cancellation waits no longer.
    constexpr int64_t kPiece = 1 << 19;
    SP_RETURN_IF_ERROR(arena_.status());
    data_key_ = data_key;
    for (int64_t first = 0; first < size_; first += kPiece) {
      SP_RETURN_IF_ERROR(CheckCancelled(cancelled));
      SP_CUDA(LaunchFill(data_key, first, std::min(kPiece, size_ - first), items_, stream_.get()));
      SP_CUDA(cudaStreamSynchronize(stream_.get()));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<WalkProof>> Walk(const Key& key, int64_t nonces,
                                              uint64_t threshold) override {
    SP_CUDA(cudaSetDevice(ordinal_));
    SP_CUDA(cudaMemsetAsync(found_, 0, sizeof(FoundProofs::count), stream_.get()));
    SP_CUDA(LaunchWalks(items_, size_, key, nonces, threshold, found_, stream_.get()));
    SP_ASSIGN_OR_RETURN(const auto found, gpu::Download(found_, 1, stream_.get()));
    return SortProofs(found.front());
  }

  absl::StatusOr<std::vector<uint64_t>> Repeat(std::span<const KeyedProof> proofs) override {
    SP_CUDA(cudaSetDevice(ordinal_));
    SP_CUDA(cudaMemcpyAsync(repeated_, proofs.data(), proofs.size_bytes(), cudaMemcpyHostToDevice,
                            stream_.get()));
    SP_CUDA(
        LaunchRepeats(data_key_, size_, repeated_, std::ssize(proofs), digests_, stream_.get()));
    return gpu::Download(digests_, std::ssize(proofs), stream_.get());
  }

  absl::StatusOr<uint32_t> Stream() override {
    SP_CUDA(cudaSetDevice(ordinal_));
    SP_CUDA(cudaMemsetAsync(fold_, 0, sizeof *fold_, stream_.get()));
    SP_CUDA(LaunchStream(items_, size_, fold_, stream_.get()));
    SP_ASSIGN_OR_RETURN(const auto fold, gpu::Download(fold_, 1, stream_.get()));
    return fold.front();
  }

 private:
  const int ordinal_;
  const int64_t size_;
  const gpu::Stream stream_;
  gpu::Arena arena_;
  FoundProofs* const found_;
  uint32_t* const fold_;
  KeyedProof* const repeated_;
  uint64_t* const digests_;
  GpuItem* const items_;
  Key data_key_ = {};
};

class CudaWalker final : public Walker {
 public:
  explicit CudaWalker(gpu::DeviceFacts gpu) : gpu_(std::move(gpu)) {}

  std::string hardware() const override { return gpu_.name; }
  int64_t memory_bytes() const override { return gpu_.memory_bytes; }

  absl::StatusOr<int64_t> Room() const override {
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    SP_CUDA(cudaSetDevice(gpu_.ordinal));
    SP_CUDA(cudaMemGetInfo(&free_bytes, &total_bytes));
    return RoomOnGpu(static_cast<int64_t>(total_bytes), static_cast<int64_t>(free_bytes));
  }

  absl::StatusOr<std::unique_ptr<DataSet>> Make(const Key& data_key, int64_t items,
                                                const CancelCheck& cancelled) const override {
    SP_CUDA(cudaSetDevice(gpu_.ordinal));
    SP_ASSIGN_OR_RETURN(gpu::Stream stream, gpu::MakeStream());
    auto data = std::make_unique<CudaDataSet>(gpu_.ordinal, std::move(stream), items);
    SP_RETURN_IF_ERROR(data->Fill(data_key, cancelled));
    return data;
  }

 private:
  const gpu::DeviceFacts gpu_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Walker>> MakeCudaWalker(const gpu::DeviceFacts& gpu) {
  if (gpu.capability >= 80) return std::make_unique<CudaWalker>(gpu);
  return absl::InvalidArgumentError(gpu.name + " is from before Ampere, which a walk needs");
}

}  // namespace spherepow::memory
