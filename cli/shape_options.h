// The options that tell `bench` and `tune` what to measure.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "common/protocol/round.h"
#include "common/tuning/engine_options.h"

namespace spherepow::cli {

class ShapeOptions {
 public:
  // AddTo declares --shape and --round.
  void AddTo(Options options);

  bool given() const { return !preset_.empty() || !round_path_.empty(); }

  // ChooseRound returns the round in the --round file, or makes up a round for the --shape preset.
  // With neither option, it picks a preset that suits the device.
  absl::StatusOr<Round> ChooseRound(const EngineOptions& engine_options) const;

 private:
  std::string preset_;
  std::string round_path_;
};

}  // namespace spherepow::cli
