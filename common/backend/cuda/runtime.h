// Smart pointers that free CUDA's resources, and the conversion of CUDA's errors into statuses.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <memory>
#include <type_traits>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "common/base/status_macros.h"

namespace spherepow::gpu {

// CudaStatus turns most errors into Internal. It gives ResourceExhausted if memory ran out or
// another process has the GPU. `what` names the call that failed.
absl::Status CudaStatus(cudaError_t error, const char* what);

#define SP_CUDA(call) SP_RETURN_IF_ERROR(::spherepow::gpu::CudaStatus((call), #call))

template <auto kRelease>
struct Releaser {
  template <typename T>
  void operator()(T* handle) const {
    static_cast<void>(kRelease(handle));
  }
};

// An Owned holds a C handle, and frees it with `kRelease`.
template <typename Handle, auto kRelease>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Releaser<kRelease>>;

using Stream = Owned<cudaStream_t, cudaStreamDestroy>;
using Event = Owned<cudaEvent_t, cudaEventDestroy>;

absl::StatusOr<Stream> MakeStream();
absl::StatusOr<Event> MakeEvent(unsigned flags);

// An arena hands out zeroed device memory, and frees all of it when the arena is destroyed. An
// arena without a stream allocates nothing and only counts bytes. So the same code can either
// allocate a set of buffers, or just work out their total size.
class Arena {
 public:
  Arena() = default;
  explicit Arena(cudaStream_t stream) : stream_(stream) {}

  // Take returns room for `count` values. It returns null if this arena only counts, or once an
  // allocation has failed.
  template <typename T>
  T* Take(int64_t count) {
    return static_cast<T*>(TakeBytes(count * static_cast<int64_t>(sizeof(T))));
  }

  struct Block {
    Owned<void*, cudaFree> data;
    int64_t bytes;  // The size is a multiple of 16.
  };

  int64_t bytes() const { return bytes_; }
  const std::vector<Block>& blocks() const { return blocks_; }
  const absl::Status& status() const { return status_; }

 private:
  void* TakeBytes(int64_t bytes);

  cudaStream_t stream_ = nullptr;
  int64_t bytes_ = 0;
  absl::Status status_;
  std::vector<Block> blocks_;
};

// Upload queues a copy to the device. `values` may be freed as soon as Upload returns.
template <typename T>
absl::Status Upload(const std::vector<T>& values, T* target, cudaStream_t stream) {
  SP_CUDA(cudaMemcpyAsync(target, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice,
                          stream));
  return absl::OkStatus();
}

// CopyRows queues a copy of a dense [rows, width] matrix into a matrix whose rows start
// `target_stride` values apart.
template <typename T>
absl::Status CopyRows(const T* source, int64_t rows, int64_t width, T* target,
                      int64_t target_stride, cudaStream_t stream) {
  SP_CUDA(cudaMemcpy2DAsync(target, target_stride * sizeof(T), source, width * sizeof(T),
                            width * sizeof(T), rows, cudaMemcpyDeviceToDevice, stream));
  return absl::OkStatus();
}

// Download waits for the stream, and returns the first `width` values of each of `rows` rows. The
// rows start `stride` values apart.
template <typename T>
absl::StatusOr<std::vector<T>> Download(const T* source, int64_t rows, int64_t width,
                                        int64_t stride, cudaStream_t stream) {
  std::vector<T> values(rows * width);
  if (width == stride) {
    SP_CUDA(cudaMemcpyAsync(values.data(), source, values.size() * sizeof(T),
                            cudaMemcpyDeviceToHost, stream));
  } else {
    SP_CUDA(cudaMemcpy2DAsync(values.data(), width * sizeof(T), source, stride * sizeof(T),
                              width * sizeof(T), rows, cudaMemcpyDeviceToHost, stream));
  }
  SP_CUDA(cudaStreamSynchronize(stream));
  return values;
}

template <typename T>
absl::StatusOr<std::vector<T>> Download(const T* source, int64_t count, cudaStream_t stream) {
  return Download(source, 1, count, count, stream);
}

// TimeOnDevice calls `launch`, which queues work on `stream`. TimeOnDevice then waits for that
// work, and returns how many seconds the work took.
template <typename Launch>
absl::StatusOr<double> TimeOnDevice(cudaStream_t stream, const Launch& launch) {
  SP_ASSIGN_OR_RETURN(const Event start, MakeEvent(cudaEventDefault));
  SP_ASSIGN_OR_RETURN(const Event end, MakeEvent(cudaEventDefault));
  SP_CUDA(cudaEventRecord(start.get(), stream));
  SP_RETURN_IF_ERROR(launch());
  SP_CUDA(cudaEventRecord(end.get(), stream));
  SP_CUDA(cudaEventSynchronize(end.get()));
  float milliseconds = 0;
  SP_CUDA(cudaEventElapsedTime(&milliseconds, start.get(), end.get()));
  return milliseconds / 1e3;
}

}  // namespace spherepow::gpu
