// CublasPlans runs one model's matrix products with cuBLASLt. It chooses an algorithm for each size
// of product, and remembers the choice.
#pragma once

#include <map>

#include "common/engine/cuda/cublas_matmul.h"

namespace spherepow::gpu {

// One thread at a time may call a CublasPlans.
class CublasPlans {
 public:
  explicit CublasPlans(int device) : device_(device) {}

  // Allocate takes cuBLASLt's workspace from `arena`. `full_rows` is the number of rows in a full
  // batch. Algorithms are timed only for products with that many rows.
  void Allocate(Arena& arena, int64_t full_rows);

  // Multiply queues the product. If the product is large and its size is new, Multiply may first
  // time the algorithms. In that case it waits for the stream.
  absl::Status Multiply(const MatmulSize& size, const void* x, const void* weights, void* sums,
                        cudaStream_t stream);

 private:
  struct Plan {
    CublasMatmul matmul;
    int algorithm;
  };

  absl::StatusOr<Plan> MakePlan(const MatmulSize& size, const MatmulBuffers& buffers,
                                cudaStream_t stream);

  const int device_;
  int64_t full_rows_ = 0;
  std::byte* workspace_ = nullptr;
  CublasHandle handle_;
  std::map<MatmulSize, Plan> plans_;
};

// SliceColumns returns how many of a product's columns to compute at a time, so that their sums
// take at most about 1 GiB. Each column has `sums_per_column` sums.
int SliceColumns(int columns, int64_t sums_per_column);

}  // namespace spherepow::gpu
