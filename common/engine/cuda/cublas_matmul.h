// A wrapper for cuBLASLt's matrix product. It multiplies codes, and writes the sums without scaling
// them. Operands of type int8 give int32 sums, and float16 operands give float32 sums.
#pragma once

#include <cublasLt.h>

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "common/backend/cuda/runtime.h"

namespace spherepow::gpu {

inline constexpr int64_t kCublasWorkspaceBytes = 64 << 20;

// OpenCublas loads the cuBLASLt library, unless this process has already done so. If the library is
// missing, OpenCublas returns InvalidArgument and says why.
absl::Status OpenCublas();

using CublasHandle = std::shared_ptr<cublasLtContext>;
absl::StatusOr<CublasHandle> MakeCublasHandle();

struct MatmulSize {
  int rows;
  int columns;
  int depth;
  int stride;           // How many codes lie from the start of one operand row to the next.
  bool halves = false;  // Whether the operands are float16 and the sums float32.

  friend auto operator<=>(const MatmulSize&, const MatmulSize&) = default;
};

// The matrices are row-major and 16-byte aligned.
struct MatmulBuffers {
  const void* x;        // [rows, depth]
  const void* weights;  // [columns, depth]
  void* sums;           // [rows, columns]
  void* workspace;      // Room for kCublasWorkspaceBytes.
};

// A CublasMatmul runs products of one size. The handle given to Make must outlive the CublasMatmul.
class CublasMatmul {
 public:
  // Make asks cuBLASLt for up to `most_algorithms` algorithms. The first is cuBLASLt's best guess.
  static absl::StatusOr<CublasMatmul> Make(cublasLtHandle_t handle, const MatmulSize& size,
                                           int most_algorithms);

  int algorithm_count() const { return static_cast<int>(algorithms_.size()); }

  absl::Status Run(int algorithm, const MatmulBuffers& buffers, cudaStream_t stream) const;

  // Rank times each algorithm on the buffers, and returns the algorithms' numbers, fastest first.
  absl::StatusOr<std::vector<int>> Rank(const MatmulBuffers& buffers, cudaStream_t stream) const;

 private:
  using Layout = std::shared_ptr<cublasLtMatrixLayoutOpaque_t>;

  CublasMatmul() = default;
  static absl::StatusOr<Layout> MakeLayout(cudaDataType type, int width, int rows, int stride);

  cublasLtHandle_t handle_ = nullptr;
  bool halves_ = false;
  std::shared_ptr<cublasLtMatmulDescOpaque_t> operation_;
  Layout x_, weights_, sums_;
  std::vector<cublasLtMatmulHeuristicResult_t> algorithms_;
};

}  // namespace spherepow::gpu
