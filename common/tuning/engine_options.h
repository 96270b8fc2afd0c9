// The options of every command and service that runs an engine.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/engine/engine.h"
#include "common/engine/registry.h"
#include "common/options/command_line.h"

namespace spherepow {

// With this value for --tuning, no tuning file is read.
inline constexpr char kNoTuning[] = "none";

struct EngineOptions {
  EngineChoice choice = {};
  LoadOptions load = {};
  // The path of the file that `spherepow tune` wrote. An empty path means DefaultTuningPath().
  std::string tuning = {};
  bool is_service = false;  // If true, MakeEngines also logs why it found no GPU.

  // AddTo declares --engine, --device, --threads, --batch, --memory-limit and --tuning.
  void AddTo(Options options);

  // Whether the user has set any of those options.
  bool given() const;

  // TuningPath returns the tuning file's path, or an empty string if no file is to be used.
  std::string TuningPath() const;

  // MakeEngines checks the options, and returns the chosen engines with their tunings applied. If
  // --engine is not given, each device gets the engine that, according to the tuning file, is
  // fastest on that device for the shape `mainnet`. If the file names no such engine, the device
  // gets its default engine.
  absl::StatusOr<std::vector<std::shared_ptr<Engine>>> MakeEngines() const;

  // MakeEngineFor makes the engine of the first chosen device, and checks that the engine can load
  // `spec`. If the shape is too large for the device, the error is InvalidArgument, since the user
  // chose both the shape and the device.
  absl::StatusOr<std::shared_ptr<Engine>> MakeEngineFor(const ModelSpec& spec) const;
};

// EngineNames lists the engines that can run here, joined by commas, for --version.
std::string EngineNames();

}  // namespace spherepow
