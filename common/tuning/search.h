// This search finds the fastest engine, knobs and batch size for one device and one shape, by
// trying them. A knob is an engine's setting that changes its speed but not its results.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "common/base/clock.h"
#include "common/engine/engine.h"
#include "common/tuning/tuning_file.h"

namespace spherepow {

struct TuningOptions {
  // The search should end within this time. Only a very slow device, which needs most of this time
  // for a few batches, may make the search take longer.
  absl::Duration time_limit;
  int64_t memory_limit = 0;
  const Clock* clock = &RealClock();
  // The search calls this with a description of what it tries next.
  std::function<void(const std::string&)> on_trial = {};
};

// A MeasuredTuning is one choice of engine, knobs and batch size, together with its speed on the
// full-size model.
struct MeasuredTuning {
  Tuning tuning;
  int64_t batch_size = 0;  // The batch size that was used, even if the engine chose it.
  double nonces_per_second = 0;
};

struct TuningResult {
  MeasuredTuning standard;  // The first engine with its defaults.
  // The winner is `standard`, unless another tuning was faster in each of three direct comparisons.
  MeasuredTuning winner;
  std::vector<Tuning> tunings;  // The tunings to save.
  int trials = 0;
  int untried = 0;  // How many settings the search had no time to try.
};

// SearchTunings runs the search. `engines` must be exact and on one device, with that device's
// default engine first. A trial runs one choice of settings. If a trial's results differ from the
// expected ones in even one bit, the error is DataLoss, and names that trial's settings.
absl::StatusOr<TuningResult> SearchTunings(const std::vector<std::shared_ptr<Engine>>& engines,
                                           const ModelSpec& spec, const TuningOptions& options);

// DescribeTuning returns text such as "hopper, batch 132, w2.band=8".
std::string DescribeTuning(const Tuning& tuning);

}  // namespace spherepow
