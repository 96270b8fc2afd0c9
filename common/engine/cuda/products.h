// The interface for a layer's matrix products. The CUDA engines differ only in how they implement
// this interface.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "common/backend/cuda/gpus.h"
#include "common/backend/cuda/runtime.h"
#include "common/engine/cuda/kernels/product.h"
#include "common/engine/cuda/layout.h"
#include "common/engine/engine.h"

namespace spherepow::gpu {

// A Products object is made for one shape on one device. One thread at a time may call it.
class Products {
 public:
  virtual ~Products() = default;

  virtual std::string Describe() const = 0;
  virtual CodeOrder order() const = 0;
  // PreferredRows returns how many rows a product needs to come near its best rate. There is one
  // row for each position of each nonce.
  virtual int64_t PreferredRows() const = 0;
  // SliceNonces returns how many of a batch's nonces one product takes.
  int64_t SliceNonces(int64_t seq_len, int64_t batch) const {
    return std::clamp<int64_t>(PreferredRows() / seq_len, 1, batch);
  }

  virtual std::vector<Knob> Knobs() const { return {}; }
  // The values must be among those that Knobs offers.
  virtual void SetKnobs(const std::map<std::string, std::string>& /*values*/) {}

  // Allocate takes enough memory from `arena` for products of up to `rows` rows.
  virtual void Allocate(Arena& arena, int64_t rows) = 0;

  // Stage queues the jobs in `staging`, which copy weights from the pool into aligned buffers. Such
  // copying is called staging.
  virtual absl::Status Stage(const Staging& staging, cudaStream_t stream) {
    return CudaStatus(StageWeights(staging, stream), "staging the weights");
  }

  // StagesMeanwhile returns whether Multiply may stage weights while the product runs. If not,
  // Multiply stages them after the product, so the new weights may overwrite the product's own.
  virtual bool StagesMeanwhile() const { return false; }

  // Multiply queues the product, the step that turns its sums into results, and the jobs in
  // `staging`.
  virtual absl::Status Multiply(ProductKind kind, const Product& product, const Staging& staging,
                                cudaStream_t stream) = 0;
};

using ProductsFactory = std::function<std::unique_ptr<Products>(const Sizes&, const DeviceFacts&)>;

// ProductsOf returns the factory for the engine `hopper`, `ampere`, `cuda` or `half`. That engine
// must be able to run on the device.
ProductsFactory ProductsOf(const std::string& engine);

}  // namespace spherepow::gpu
