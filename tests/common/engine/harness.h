// These helpers are shared by the tests of engines. An engine is the code that runs the model on
// one kind of device, such as `cpu` or `hopper`. An exact engine must match the `reference` engine
// bit for bit.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <memory>
#include <ostream>
#include <span>
#include <string>
#include <vector>

#include "common/engine/engine.h"
#include "tests/support/status.h"

namespace spherepow::testing {

inline constexpr char kBlockHash[] = "conformance";
inline constexpr char kPublicKey[] = "a public key";

// These functions list engines by name. The extra name `torch_gpu` means the `torch` engine on
// cuda:0. To test a new engine, add it to the list in harness.cc.
std::vector<std::string> AllEngines();
std::vector<std::string> ExactEngines();
std::vector<std::string> FastEngines();  // These are the exact engines other than `reference`.
std::vector<std::string> GpuEngines();   // These are the exact engines that run on a GPU.

// OpenClDevice returns the device that SPHEREPOW_TEST_OPENCL names. The default is opencl:0. The
// tests use that default only if it is a GPU.
std::string OpenClDevice();

// OpenEngine returns the named engine. If the engine cannot run here, OpenEngine returns null, and
// either skips or fails the test. The test fails only in these cases:
// - The engine is `reference` or `cpu`, which every machine can run.
// - The engine is `opencl`, and SPHEREPOW_TEST_OPENCL is set.
// - The engine is an exact CUDA engine, and SPHEREPOW_REQUIRE_GPU is 1.
std::shared_ptr<Engine> OpenEngine(const std::string& name);

// SkipWithoutGpu skips a test that found no GPU. If SPHEREPOW_REQUIRE_GPU is 1, it fails the test
// instead.
void SkipWithoutGpu(const absl::Status& reason);

// SlowTestsWanted is true if SPHEREPOW_SLOW_TESTS is 1.
bool SlowTestsWanted();

// An EngineTest opens the engine that the test's parameter names.
class EngineTest : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override { engine_ = OpenEngine(GetParam()); }

  std::shared_ptr<Engine> engine_;
};

inline std::string ParamName(const ::testing::TestParamInfo<std::string>& info) {
  return info.param;
}

// Sizes describes a test model. It gives the size of an attention head and the width of the
// feed-forward layer directly, whereas a Shape only implies them. MakeShape converts Sizes to a
// Shape.
struct Sizes {
  int64_t heads = 2;
  int64_t head_dim = 28;
  int64_t kv_heads = 0;  // 0 means the same number as `heads`.
  int64_t hidden = 80;
  int64_t seq_len = 9;
  int64_t layers = 2;
  int64_t vocab = 70;
};
Shape MakeShape(const Sizes& sizes);

// NonceRange returns `count` consecutive integers, beginning at `first`.
std::vector<int64_t> NonceRange(int64_t first, int64_t count);

// Compute loads the model `spec` on the engine, and evaluates one request.
absl::StatusOr<std::vector<Evaluation>> Compute(const Engine& engine, const ModelSpec& spec,
                                                const Request& request,
                                                const LoadOptions& options = {});

// SameBits succeeds if the two lists of results are equal bit for bit. It compares the distances,
// and also the logits and residuals if `request` asks for them. A failure says how many results
// differ, and describes the first difference.
::testing::AssertionResult SameBits(const Shape& shape, const Request& request,
                                    std::span<const Evaluation> actual,
                                    std::span<const Evaluation> expected);

}  // namespace spherepow::testing
