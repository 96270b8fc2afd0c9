#include <functional>
#include <limits>
#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "cli/bench_memory.h"
#include "cli/commands.h"
#include "cli/progress.h"
#include "cli/shape_options.h"
#include "common/base/range.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"
#include "common/engine/cuda/product_bench.h"
#include "common/protocol/profile.h"
#include "common/tuning/engine_options.h"
#include "common/tuning/measurement.h"

namespace spherepow::cli {
namespace {

// What one part of the report adds to the JSON and to the text.
struct Report {
  JsonObject json;
  std::string text;
};

Report Describe(const Measurement& measured, const ModelSpec& spec) {
  const double tops = measured.rate() * OperationsPerNonce(spec.shape, spec.profile) / 1e12;
  Report report;
  report.json.Add("engine", measured.engine.name)
      .Add("device", measured.engine.device.ToString())
      .Add("hardware", measured.engine.hardware)
      .Add("kernels", measured.model.kernels)
      .Add("batch", measured.model.largest_batch_size())
      .Add("nonces", measured.nonces)
      .Add("seconds", measured.seconds)
      .Add("nonces_per_second", measured.rate())
      .Add("tops", tops)
      .Add("load_seconds", measured.load_seconds)
      .Add("first_batch_seconds", measured.first_batch_seconds)
      .Add("first_proof_seconds",
           measured.first_proof_seconds.value_or(std::numeric_limits<double>::quiet_NaN()))
      .Add("model_bytes", measured.model.memory_bytes)
      .Add("peak_host_bytes", measured.peak_host_bytes);
  report.text = absl::StrFormat(
      "%s on %s (%s): %s, batches of %d\n"
      "  rate          %.5g nonces/s, %.4g TOPS, over %d nonces in %.1f s\n"
      "  from a hash   loaded after %.2f s, first batch after %.2f s, %s\n"
      "  peak memory   %s allocated for the model, %s for the process on the host\n",
      measured.engine.name, measured.engine.device.ToString(), measured.engine.hardware,
      measured.model.kernels, measured.model.largest_batch_size(), measured.rate(), tops,
      measured.nonces, measured.seconds, measured.load_seconds, measured.first_batch_seconds,
      measured.first_proof_seconds
          ? absl::StrFormat("first proof after %.2f s", *measured.first_proof_seconds)
          : "no proof",
      HumanBytes(measured.model.memory_bytes), HumanBytes(measured.peak_host_bytes));

  if (measured.joules > 0) {
    const double efficiency = static_cast<double>(measured.nonces) / measured.joules;
    report.json.Add("nonces_per_joule", efficiency);
    absl::StrAppendFormat(&report.text,
                          "  energy        %.4g nonces a joule, at %.0f W, as the driver reports\n",
                          efficiency, measured.joules / measured.seconds);
  }

  double total = 0;
  std::multimap<double, std::string, std::greater<>> longest_first;
  for (const auto& [name, seconds] : measured.kernel_times) {
    total += seconds;
    longest_first.emplace(seconds, name);
  }
  JsonObject times;
  for (const auto& [seconds, name] : longest_first) {
    times.Add(name, seconds);
    absl::StrAppendFormat(&report.text, "  %5.1f%%  %11.1f us a nonce  %s\n", 100 * seconds / total,
                          1e6 * seconds, name);
  }
  report.json.Add("kernel_seconds_per_nonce", times);
  return report;
}

JsonObject RatesToJson(const ProductRates& rates) {
  JsonObject json;
  json.Add("tops", rates.ours).Add("cublas_tops", rates.cublas);
  json.Add("ratio", rates.ours / rates.cublas);
  if (rates.cutlass > 0) {
    json.Add("cutlass_tops", rates.cutlass).Add("cutlass_ratio", rates.ours / rates.cutlass);
  }
  return json;
}

std::string RatesToText(double ours, double theirs) {
  return absl::StrFormat("%4.0f / %4.0f = %.2f", ours, theirs, ours / theirs);
}

class BenchCommand final : public Command {
 public:
  Help help() const override {
    return {"bench", "Check an engine, then measure it beside the torch baseline",
            "spherepow bench --shape mainnet --seconds 30 --products"};
  }

  void AddOptions(Options options) override {
    shape_.AddTo(options);
    options.AddSeconds("--seconds", &duration_, "How long to sustain each measurement",
                       {kAboveZero.least, kLongestRun});
    options.Add("--count", &length_.count, "Measure this many nonces, in place of --seconds");
    options.Add("--no-baseline", &no_baseline_, "Leave out the torch engine");
    options.Add("--products", &products_, "Also compare the fused matrix products with cuBLASLt's");
    options.Add("--memory", &memory_,
                "Measure the proof of memory on every chosen device, and no engine");
    engine_options_.AddTo(options);
  }

  absl::StatusOr<ExitStatus> Run(const Output& output) override {
    length_.seconds = absl::ToDoubleSeconds(duration_);
    SP_RETURN_IF_ERROR(CheckAtLeast("--count", length_.count.value_or(1), 1));
    if (memory_) return RunMemory(output);
    SP_ASSIGN_OR_RETURN(const Round round, shape_.ChooseRound(engine_options_));
    const ModelSpec spec = ModelSpec::ForRound(round);
    SP_ASSIGN_OR_RETURN(const auto engine, engine_options_.MakeEngineFor(spec));
    if (products_ && !engine->info().traits.compares_products) {
      return absl::InvalidArgumentError(
          "--products needs the hopper or the ampere engine, and this is " + engine->info().name);
    }

    Progress progress;
    progress.Show("checking the answer");
    SP_RETURN_IF_ERROR(CheckAnswer(*engine, spec, engine_options_.load));
    SP_ASSIGN_OR_RETURN(const Measurement measured,
                        Measure(*engine, round, engine_options_.load, length_,
                                std::bind_front(&Progress::Show, &progress)));
    Report report = Describe(measured, spec);
    report.json.Add("shape", DescribeShape(round.shape)).Add("profile", ProfileName(round.profile));
    report.text = absl::StrCat(DescribeShape(round.shape), ", profile ", ProfileName(round.profile),
                               ", answer checked\n", report.text);
    if (!no_baseline_ && measured.engine.traits.exact)
      AddBaseline(measured, round, progress, report);
    if (products_) {
      progress.Show("timing the matrix products");
      SP_RETURN_IF_ERROR(AddProducts(measured, round.shape, report));
    }
    progress.Clear();
    report.text.pop_back();
    output.Print(report.json, report.text);
    return kExitSuccess;
  }

 private:
  absl::StatusOr<ExitStatus> RunMemory(const Output& output) const {
    if (shape_.given() || length_.count || products_ || engine_options_.load.batch_size != 0) {
      return absl::InvalidArgumentError(
          "--memory runs no model, so it takes no --shape, --round, --count, --batch or "
          "--products");
    }
    SP_RETURN_IF_ERROR(BenchMemory(engine_options_, length_.seconds, output));
    return kExitSuccess;
  }

  // A missing baseline is reported, and is no error.
  void AddBaseline(const Measurement& ours, const Round& round, Progress& progress,
                   Report& report) const {
    const auto measure = [&]() -> absl::StatusOr<Measurement> {
      SP_ASSIGN_OR_RETURN(const auto torch,
                          MakeEngine({.name = "torch",
                                      .device = ours.engine.device.ToString(),
                                      .threads = engine_options_.choice.threads}));
      SP_RETURN_IF_ERROR(CheckAnswer(*torch, ModelSpec::ForRound(round), {}));
      return Measure(*torch, round, {}, length_, std::bind_front(&Progress::Show, &progress));
    };
    const absl::StatusOr<Measurement> baseline = measure();
    if (!baseline.ok()) {
      report.json.Add("no_baseline", baseline.status().message());
      absl::StrAppend(&report.text, "no baseline: ", baseline.status().message(), "\n");
      return;
    }
    const Report described = Describe(*baseline, ModelSpec::ForRound(round));
    const double speedup = ours.rate() / baseline->rate();
    report.json.Add("baseline", described.json).Add("speedup", speedup);
    absl::StrAppendFormat(&report.text, "%s%s runs at %.2f times the baseline's rate\n",
                          described.text, ours.engine.name, speedup);
  }

  absl::Status AddProducts(const Measurement& measured, const Shape& shape, Report& report) const {
    SP_ASSIGN_OR_RETURN(
        const std::vector<ProductComparison> products,
        CompareProducts(measured.engine, shape, measured.model.batch_size, length_.seconds));
    absl::StrAppendFormat(
        &report.text,
        "TOPS of ours with its epilogue / of cuBLASLt's best for the bare product\n"
        "  %-8s %-22s %-6s %-19s %s\n",
        "product", "rows x columns x depth", "tried", "offline", "server");
    std::vector<JsonObject> list;
    for (const ProductComparison& product : products) {
      list.emplace_back()
          .Add("name", product.name)
          .Add("rows", product.rows)
          .Add("columns", product.columns)
          .Add("depth", product.depth)
          .Add("algorithms", product.algorithms)
          .Add("offline", RatesToJson(product.offline))
          .Add("server", RatesToJson(product.server));
      absl::StrAppendFormat(
          &report.text, "  %-8s %-22s %-6d %-19s %s\n", product.name,
          absl::StrCat(product.rows, " x ", product.columns, " x ", product.depth),
          product.algorithms, RatesToText(product.offline.ours, product.offline.cublas),
          RatesToText(product.server.ours, product.server.cublas));
      if (product.offline.cutlass > 0) {
        absl::StrAppendFormat(&report.text, "  %-8s %-29s %-19s %s\n", "", "against CUTLASS's best",
                              RatesToText(product.offline.ours, product.offline.cutlass),
                              RatesToText(product.server.ours, product.server.cutlass));
      }
    }
    report.json.Add("products", list);
    return absl::OkStatus();
  }

  ShapeOptions shape_;
  RunLength length_;
  absl::Duration duration_ = absl::Seconds(length_.seconds);
  bool no_baseline_ = false;
  bool products_ = false;
  bool memory_ = false;
  EngineOptions engine_options_;
};

}  // namespace

std::unique_ptr<Command> MakeBenchCommand() { return std::make_unique<BenchCommand>(); }

}  // namespace spherepow::cli
