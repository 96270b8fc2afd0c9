#include "common/engine/gpu/hopper/fused_products.h"

namespace spherepow::gpu::hopper {
namespace {

class FusedProducts final : public Products {
 public:
  FusedProducts(const Plan& plan, const DeviceFacts& device)
      : plan_(plan), multiprocessors_(device.multiprocessors) {}

  std::string Describe() const override { return "fused wgmma products"; }
  CodeOrder order() const override { return CodeOrder::kTiled; }
  int64_t PreferredRows() const override {
    return int64_t{plan_.rows_per_multiprocessor} * multiprocessors_;
  }

  // The sums never leave the registers.
  void Allocate(Arena& /*arena*/, int64_t /*rows*/) override {}

  absl::Status Multiply(ProductKind kind, const Product& product, const Staging& staging,
                        cudaStream_t stream) override {
    const Step& step = plan_.steps[static_cast<int>(kind)];
    const bool hidden = HidesStaging(product, staging);
    SP_CUDA(step.kernel.launch({product, hidden ? staging : Staging{}, step.band, stream}));
    if (!hidden) SP_CUDA(StageWeights(staging, stream));
    return absl::OkStatus();
  }

 private:
  const Plan plan_;
  const int multiprocessors_;
};

}  // namespace

std::unique_ptr<Products> MakeFusedProducts(const Plan& plan, const DeviceFacts& device) {
  return std::make_unique<FusedProducts>(plan, device);
}

}  // namespace spherepow::gpu::hopper
