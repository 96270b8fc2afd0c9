// A benchmark of our fused matrix products against cuBLASLt's and CUTLASS's. This header needs no
// CUDA toolkit.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/engine/engine.h"
#include "common/protocol/shape.h"

namespace spherepow {

// The rates are in trillions of operations a second.
struct ProductRates {
  double ours = 0;    // Our kernel's rate includes the epilogue.
  double cublas = 0;  // The rate of cuBLASLt's best algorithm, for the int32 sums alone.
  // The best rate among the CUTLASS kernels that use the same matrix instruction as our kernel.
  // Those kernels write int8 results. The rate is 0 in a build without CUTLASS.
  double cutlass = 0;
};

struct ProductComparison {
  std::string name;
  int rows = 0;
  int columns = 0;
  int depth = 0;
  int algorithms = 0;  // How many of cuBLASLt's algorithms were tried. This is at most 100.
  // These rates are for calls without pauses, which drive the GPU to its power limit.
  ProductRates offline;
  // These rates are for calls with random pauses between them. The pauses are not counted.
  ProductRates server;
};

// CompareProducts times a layer's four products for a batch of `batch` nonces, on random codes. It
// first checks that our kernel and the libraries give the same results. Each of them is then timed
// both without pauses and with pauses. One timing lasts `seconds` for the two feed-forward
// products, and a tenth of that for the other two. The engine must have the trait
// compares_products, and the shape must be valid.
absl::StatusOr<std::vector<ProductComparison>> CompareProducts(const EngineInfo& engine,
                                                               const Shape& shape, int64_t batch,
                                                               double seconds);

}  // namespace spherepow
