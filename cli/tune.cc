#include <memory>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "cli/commands.h"
#include "cli/progress.h"
#include "cli/shape_options.h"
#include "common/base/range.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"
#include "common/tuning/engine_options.h"
#include "common/tuning/measurement.h"
#include "common/tuning/search.h"

namespace spherepow::cli {
namespace {

JsonObject MeasuredToJson(const MeasuredTuning& measured) {
  JsonObject knobs;
  for (const auto& [name, value] : measured.tuning.knobs) knobs.Add(name, value);
  return JsonObject()
      .Add("engine", measured.tuning.engine)
      .Add("batch", measured.batch_size)
      .Add("knobs", knobs)
      .Add("nonces_per_second", measured.nonces_per_second);
}

std::string MeasuredToText(const char* label, const MeasuredTuning& measured) {
  Tuning shown = measured.tuning;
  shown.batch_size = measured.batch_size;
  return absl::StrFormat("  %-8s %10.5g nonces/s  %s\n", label, measured.nonces_per_second,
                         DescribeTuning(shown));
}

class TuneCommand final : public Command {
 public:
  Help help() const override {
    return {"tune", "Find the fastest settings for a device and a shape, and save them",
            "spherepow tune --shape mainnet --device cuda:0"};
  }

  void AddOptions(Options options) override {
    shape_.AddTo(options);
    options.AddSeconds("--seconds", &time_limit_, "How long the search may take",
                       {kAboveZero.least, kLongestRun});
    engine_options_.AddTo(options);
  }

  absl::StatusOr<ExitStatus> Run(const Output& output) override {
    if (engine_options_.load.batch_size != 0) {
      return absl::InvalidArgumentError("tune chooses the batch size, and takes no --batch");
    }
    const std::string path = engine_options_.TuningPath();
    if (path.empty()) {
      return absl::InvalidArgumentError("tune needs a file to save to; name one with --tuning");
    }
    // The default that the winner must beat is the untuned one.
    engine_options_.tuning = kNoTuning;
    SP_ASSIGN_OR_RETURN(const Round round, shape_.ChooseRound(engine_options_));
    const ModelSpec spec = ModelSpec::ForRound(round);
    SP_ASSIGN_OR_RETURN(const auto engines, EnginesToTry(spec));
    // A named file may be something else altogether, which must not be lost.
    if (path != DefaultTuningPath()) SP_RETURN_IF_ERROR(CheckIsTuningFile(path));
    SP_RETURN_IF_ERROR(PrepareTuningFile(path));

    Progress progress;
    progress.Show("checking the answer");
    SP_RETURN_IF_ERROR(CheckAnswer(*engines.front(), spec, engine_options_.load));
    const auto show = [&](const std::string& trial) { progress.Show("trying " + trial); };
    SP_ASSIGN_OR_RETURN(const TuningResult result,
                        SearchTunings(engines, spec,
                                      {.time_limit = time_limit_,
                                       .memory_limit = engine_options_.load.memory_limit,
                                       .on_trial = show}));
    progress.Clear();
    SP_RETURN_IF_ERROR(SaveTunings(path, result.tunings));
    Print(output, engines.front()->info(), spec.shape, result, path);
    return kExitSuccess;
  }

 private:
  // The default first, and then, unless --engine names one, the device's other fast, exact ones.
  absl::StatusOr<std::vector<std::shared_ptr<Engine>>> EnginesToTry(const ModelSpec& spec) const {
    SP_ASSIGN_OR_RETURN(const auto standard, engine_options_.MakeEngineFor(spec));
    const EngineInfo first = standard->info();
    if (!first.traits.exact) return OutOfRange("--engine", first.name, "an exact engine");
    std::vector engines = {standard};
    if (!engine_options_.choice.name.empty()) return engines;
    for (const EngineInfo& info : ListEngines()) {
      const bool suits = info.traits.exact && info.traits.speed != Speed::kScalar;
      if (!suits || info.device != first.device || info.name == first.name) continue;
      SP_ASSIGN_OR_RETURN(engines.emplace_back(), MakeEngine({info.name, info.device.ToString(),
                                                              engine_options_.choice.threads}));
    }
    return engines;
  }

  static void Print(const Output& output, const EngineInfo& engine, const Shape& shape,
                    const TuningResult& result, const std::string& path) {
    const double speedup = result.winner.nonces_per_second / result.standard.nonces_per_second;
    std::string text =
        absl::StrFormat("%s on %v (%s): %d trials, all with the same bits\n", DescribeShape(shape),
                        engine.device, engine.hardware, result.trials);
    if (result.untried > 0) {
      absl::StrAppend(&text, result.untried,
                      " settings were not tried; more --seconds would help\n");
    }
    absl::StrAppend(
        &text, MeasuredToText("default", result.standard), MeasuredToText("winner", result.winner),
        result.winner.tuning == result.standard.tuning
            ? "nothing beat the default"
            : absl::StrFormat("the winner runs at %.3f times the default's rate", speedup),
        "; saved in ", Quoted(path));
    output.Print(JsonObject()
                     .Add("shape", DescribeShape(shape))
                     .Add("device", engine.device.ToString())
                     .Add("hardware", engine.hardware)
                     .Add("trials", result.trials)
                     .Add("untried", result.untried)
                     .Add("default", MeasuredToJson(result.standard))
                     .Add("winner", MeasuredToJson(result.winner))
                     .Add("speedup", speedup)
                     .Add("file", path),
                 text);
  }

  ShapeOptions shape_;
  absl::Duration time_limit_ = absl::Seconds(150);
  EngineOptions engine_options_;
};

}  // namespace

std::unique_ptr<Command> MakeTuneCommand() { return std::make_unique<TuneCommand>(); }

}  // namespace spherepow::cli
