// An OpenCL engine that runs one given variant of the kernels, without testing whether the variant
// works.
#pragma once

#include <memory>
#include <utility>

#include "common/backend/opencl/context.h"
#include "common/engine/engine.h"
#include "common/engine/opencl/variants.h"

namespace spherepow::opencl {

// The engine's first Load compiles the kernels, and returns FailedPrecondition if they do not
// build. The engine ignores the tuning settings (knobs) in LoadOptions.
class VariantEngine final : public Engine {
 public:
  // The context must outlive the engine and its models. `threads` must be at least 1.
  VariantEngine(Context& context, EngineInfo info, Variant variant, int threads)
      : context_(context),
        info_(std::move(info)),
        variant_(std::move(variant)),
        threads_(threads) {}

  EngineInfo info() const override { return info_; }
  absl::Status CheckLoad(const ModelSpec& spec, const LoadOptions& options) const override;
  absl::StatusOr<std::unique_ptr<Model>> Load(const ModelSpec& spec,
                                              const LoadOptions& options) const override;

 private:
  Context& context_;
  const EngineInfo info_;
  const Variant variant_;
  const int threads_;
};

}  // namespace spherepow::opencl
