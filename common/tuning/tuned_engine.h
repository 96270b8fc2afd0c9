// A wrapper that applies tunings to an engine. A tuning is the batch size and the other settings
// (knobs) that `spherepow tune` found fastest for a shape. Engines read no files, so they cannot
// look up their own tunings.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "common/engine/engine.h"
#include "common/tuning/tuning_file.h"

namespace spherepow {

// A TuningWarning is called with the reason why a tuning is ignored. Any thread may call it.
using TuningWarning = std::function<void(const std::string&)>;

// TuningsFor returns the tunings for the engine's device. It warns if that device has no tunings
// although another device of the same back end has some.
std::vector<Tuning> TuningsFor(const EngineInfo& engine, const std::vector<Tuning>& tunings,
                               const TuningWarning& warn);

// FastestEngine returns the name of the engine that one device's `tunings` record as the fastest
// for `shape`. The name is empty if they record no such engine.
std::string FastestEngine(const std::vector<Tuning>& tunings, const Shape& shape);

// ApplyTunings wraps `engine`, so that a tuned shape is loaded with its tuned batch size and knobs.
// A batch size or a knob in the caller's LoadOptions overrides the tuned one. If the engine refuses
// the tuned values, or has no memory for them, the wrapper warns and loads without them.
std::shared_ptr<Engine> ApplyTunings(std::shared_ptr<Engine> engine, std::vector<Tuning> tunings,
                                     TuningWarning warn);

}  // namespace spherepow
