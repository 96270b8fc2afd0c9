// The `torch` engine runs the model with libtorch. The engine is not exact. It serves as an
// independent check of the other engines, and as the baseline in benchmarks. Its libtorch code is a
// plugin that is opened on first use, so programs start fast, and can run where libtorch is not
// installed.
#pragma once

#include <memory>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "common/engine/checks.h"
#include "common/engine/torch/plugin.h"

namespace spherepow {

// This environment variable names the plugin's file. The default is ../lib/libspherepow_torch.so,
// relative to the program's folder.
inline constexpr char kTorchPluginVariable[] = "SPHEREPOW_TORCH_PLUGIN";

struct TorchOptions {
  int device = torch_plugin::kCpu;  // The device is kCpu or a GPU's ordinal.
  int threads = 0;                  // 0 means one thread for each usable core.
  // Usually a GPU computes in float16, as Gonka's node does. A CPU computes in float32, and rounds
  // the residual stream to float16. Tests set `all_float32` to use float32 throughout.
  bool all_float32 = false;
};

// A TorchModel is what the engine's Load returns.
class TorchModel : public BatchedModel {
 public:
  using BatchedModel::BatchedModel;

  // RunStep computes one step from the caller's input, so that tests can compare the result with
  // another engine's result for that step.
  virtual absl::Status RunStep(int64_t layer, torch_plugin::Step step,
                               const torch_plugin::StepRows& rows) = 0;
};

// MakeTorchEngine returns InvalidArgument, and says why, if the plugin is missing or cannot use the
// device.
absl::StatusOr<std::shared_ptr<Engine>> MakeTorchEngine(const TorchOptions& options);

}  // namespace spherepow
