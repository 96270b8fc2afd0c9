// Finds the fastest fused kernels and batch size for a GPU and a shape, and prints a row for
// table.h.
//
// Usage: kernel_search [PRESET [SECONDS_PER_TRIAL [GPU]]]
//
// A trial runs the real model, cut to a few layers, because the GPU is bound by its power limit and
// a kernel's rate depends on its data and its neighbours. Each trial must first give the `cuda`
// engine's bits in the final residual stream with unit gains.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <numeric>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "common/engine/gpu/buffers.h"
#include "common/engine/gpu/gpu_engine.h"
#include "common/engine/gpu/gpu_model.h"
#include "common/engine/gpu/hopper/candidates.h"
#include "common/engine/gpu/hopper/fused_products.h"

namespace spherepow::gpu::hopper {
namespace {

constexpr int64_t kLayers = 8;
constexpr std::array kBands = {1, 4, 16, kAllRows};
constexpr std::array kRowsPerMultiprocessor = {32, 64, 128, 256};
// A smaller batch wins if it has this share of the best rate: it stops sooner and holds less
// memory.
constexpr double kNearlyBest = 0.99;
constexpr char kKey[] = "search";

struct Result {
  double rate = 0;                // Nonces a second, of the cut model.
  std::vector<KernelTime> times;  // For one nonce.

  double Microseconds(ProductKind kind) const {
    return 1e6 * std::ranges::find(times, ProductName(kind), &KernelTime::name)->seconds / kLayers;
  }
};

class Search {
 public:
  Search(const Shape& shape, double seconds, Device device)
      : spec_{.block_hash = "search", .shape = shape},
        seconds_(seconds),
        device_(std::move(device)) {
    spec_.shape.n_layers = std::min(shape.n_layers, kLayers);
  }

  absl::StatusOr<Plan> Run() {
    SP_ASSIGN_OR_RETURN(const auto cuda, MakeCudaEngine(device_.facts.ordinal));
    SP_ASSIGN_OR_RETURN(expected_, Residuals(*cuda));
    Plan plan = ChoosePlan(SizesOf(spec_.shape));
    SP_RETURN_IF_ERROR(Try(plan).status());  // Warms the chip.
    using enum ProductKind;
    for (const ProductKind kind : {kHidden, kDown, kQkv, kOut}) {
      Step& step = plan.steps[static_cast<int>(kind)];
      std::vector<Step> steps;
      for (const Kernel& kernel : CandidateKernels()) {
        if (kernel.kind == kind) steps.push_back({kernel, step.band});
      }
      SP_ASSIGN_OR_RETURN(step, Fastest(plan, steps));
      steps.clear();
      for (const int band : kBands) steps.push_back({step.kernel, band});
      SP_ASSIGN_OR_RETURN(step, Fastest(plan, steps));
    }
    SP_ASSIGN_OR_RETURN(plan.rows_per_multiprocessor, SmallestGoodBatch(plan));
    return plan;
  }

 private:
  // Of a full batch, since its size decides the order of tiles and who stages the weights.
  absl::StatusOr<std::vector<Half>> Residuals(const Engine& engine) const {
    ModelSpec spec = spec_;
    spec.unit_gains = true;
    std::vector<int64_t> nonces(
        CeilDiv<int64_t>(128 * device_.facts.multiprocessors, spec.shape.seq_len));
    std::iota(nonces.begin(), nonces.end(), 0);
    SP_ASSIGN_OR_RETURN(const auto model, engine.Load(spec, {}));
    SP_ASSIGN_OR_RETURN(
        const std::vector<Evaluation> results,
        model->Evaluate({.public_key = kKey, .nonces = nonces, .want_residual = true}));
    std::vector<Half> all;
    for (const Evaluation& result : results) {
      all.insert(all.end(), result.residual.begin(), result.residual.end());
    }
    return all;
  }

  absl::StatusOr<Result> Try(const Plan& plan) const {
    const auto engine = MakeGpuEngine(
        "hopper", device_,
        [&](const Sizes&, const DeviceFacts& facts) { return MakeFusedProducts(plan, facts); });
    SP_ASSIGN_OR_RETURN(const std::vector<Half> residuals, Residuals(*engine));
    if (residuals != expected_) return absl::InternalError("a candidate gives other bits");

    SP_ASSIGN_OR_RETURN(const auto model, engine->Load(spec_, {}));
    std::vector<int64_t> nonces(model->info().batch_size);
    std::iota(nonces.begin(), nonces.end(), 0);
    Result result;
    double count = 0;
    const auto start = std::chrono::steady_clock::now();
    for (double elapsed = 0; elapsed < seconds_;) {
      // The first third lets the clock settle, and is not counted.
      const bool counted = elapsed > seconds_ / 3;
      SP_RETURN_IF_ERROR(model
                             ->Evaluate({.public_key = kKey,
                                         .nonces = nonces,
                                         .kernel_times = counted ? &result.times : nullptr})
                             .status());
      if (counted) count += static_cast<double>(nonces.size());
      elapsed = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    }
    if (count == 0) return absl::InvalidArgumentError("a trial is too short for this shape");
    double total = 0;
    for (KernelTime& time : result.times) total += time.seconds /= count;
    result.rate = 1 / total;
    return result;
  }

  // The long products are judged by the whole model's rate, since one that draws less power speeds
  // up the rest. The short ones would drown in its noise, and are judged by their own time.
  absl::StatusOr<Step> Fastest(Plan plan, const std::vector<Step>& steps) const {
    std::vector<double> costs;
    for (const Step& step : steps) {
      const ProductKind kind = step.kernel.kind;
      plan.steps[static_cast<int>(kind)] = step;
      absl::PrintF("%-9s %-44s band %-7d ", ProductName(kind), DescribeConfig(step.kernel.config),
                   step.band);
      SP_ASSIGN_OR_RETURN(const Result result, Try(plan));
      absl::PrintF("%7.2f us %9.1f nonces/s\n", result.Microseconds(kind), result.rate);
      std::fflush(stdout);
      const bool is_long = kind == ProductKind::kHidden || kind == ProductKind::kDown;
      costs.push_back(is_long ? 1 / result.rate : result.Microseconds(kind));
    }
    return steps[std::ranges::min_element(costs) - costs.begin()];
  }

  absl::StatusOr<int> SmallestGoodBatch(Plan plan) const {
    std::vector<double> rates;
    for (const int rows : kRowsPerMultiprocessor) {
      plan.rows_per_multiprocessor = rows;
      SP_ASSIGN_OR_RETURN(const Result result, Try(plan));
      absl::PrintF("%3d rows for each multiprocessor: %9.1f nonces/s\n", rows, result.rate);
      rates.push_back(result.rate);
    }
    const double enough = kNearlyBest * std::ranges::max(rates);
    const auto first = std::ranges::find_if(rates, [&](double rate) { return rate >= enough; });
    return kRowsPerMultiprocessor[first - rates.begin()];
  }

  ModelSpec spec_;
  const double seconds_;
  const Device device_;
  std::vector<Half> expected_;
};

void PrintRow(const char* name, const Shape& shape, const Plan& plan) {
  constexpr std::array kSchedules = {"kTogether", "kInTurns"};

  absl::PrintF("    {%d, %d, %d, {{  // %s\n", shape.dim, shape.hidden_dim(),
               plan.rows_per_multiprocessor, name);
  for (const Step& step : plan.steps) {
    const TileConfig& config = step.kernel.config;
    absl::PrintF("        {{%d, %d, %d, %d, Schedule::%s, %d, %d}, %s}%s\n", config.group_rows,
                 config.tile_columns, config.stages, config.row_slots,
                 kSchedules[static_cast<int>(config.schedule)], config.cluster_down,
                 config.cluster_across,
                 step.band == kAllRows ? "kAllRows" : std::to_string(step.band),
                 &step == &plan.steps.back() ? "}}}," : ",");
  }
}

absl::Status Main(std::span<char*> arguments) {
  const char* const name = arguments.empty() ? "mainnet" : arguments[0];
  double seconds = 1;
  int gpu = 0;
  if (arguments.size() > 3 || (arguments.size() > 1 && !absl::SimpleAtod(arguments[1], &seconds)) ||
      (arguments.size() > 2 && !absl::SimpleAtoi(arguments[2], &gpu))) {
    return absl::InvalidArgumentError("usage: kernel_search [PRESET [SECONDS_PER_TRIAL [GPU]]]");
  }
  SP_ASSIGN_OR_RETURN(const Shape shape, PresetShape(name));
  SP_RETURN_IF_ERROR(MakeHopperEngine(gpu).status());
  SP_ASSIGN_OR_RETURN(const Device device, FindDevice(gpu));
  absl::PrintF("%s, %s cut to %d layers. Times are for one nonce and one layer.\n", device.name,
               name, kLayers);
  SP_ASSIGN_OR_RETURN(const Plan plan, Search(shape, seconds, device).Run());
  PrintRow(name, shape, plan);
  return absl::OkStatus();
}

}  // namespace
}  // namespace spherepow::gpu::hopper

int main(int argc, char** argv) {
  const absl::Status status = spherepow::gpu::hopper::Main(std::span(argv, argc).subspan(1));
  if (!status.ok()) absl::FPrintF(stderr, "\n%s\n", status.message());
  return status.ok() ? 0 : 1;
}
