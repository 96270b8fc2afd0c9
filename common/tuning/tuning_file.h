// The file in which `spherepow tune` keeps what it found (docs/files.md).
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/protocol/shape.h"

namespace spherepow {

// A Tuning is the best way found to run one shape with one engine on one kind of device.
struct Tuning {
  std::string backend;   // The back end's name, as in DeviceId.
  std::string hardware;  // The device's name, as in EngineInfo.
  std::string sizes;     // The shape, as TuningSizes writes it.
  std::string engine;
  bool fastest = false;    // Whether `engine` beat the others on this hardware and shape.
  int64_t batch_size = 0;  // 0 lets the engine choose the batch size.
  // The engine's settings (knobs) that differ from their defaults.
  std::map<std::string, std::string> knobs = {};

  friend bool operator==(const Tuning&, const Tuning&) = default;
};

// TuningSizes returns, as text, the sizes that decide which kernels are best. The number of layers
// is not among them.
std::string TuningSizes(const Shape& shape);

// DefaultTuningPath returns $SPHEREPOW_TUNING if that is set, and otherwise spherepow/tuning.json
// in the user's cache folder. The path is empty if the user has no home folder.
std::string DefaultTuningPath();

// ReadTunings returns the file's tunings, or none if the file does not exist. For a damaged file,
// the error is InvalidArgument and names the file. ReadTunings also accepts a file from another
// version of spherepow, even if the file names knobs that no longer exist. ApplyTunings drops those
// tunings later.
absl::StatusOr<std::vector<Tuning>> ReadTunings(const std::string& path);

// CheckIsTuningFile accepts a tuning file of any version, an empty file and a missing one. It
// returns InvalidArgument for any other file.
absl::Status CheckIsTuningFile(const std::string& path);

// PrepareTuningFile makes the file's folder, and returns InvalidArgument if SaveTunings is sure to
// fail.
absl::Status PrepareTuningFile(const std::string& path);

// SaveTunings writes `tunings` to the file, replacing the file's entries for the same hardware and
// sizes. The file's other entries are kept. If the old file cannot be read, all of it is replaced.
absl::Status SaveTunings(const std::string& path, const std::vector<Tuning>& tunings);

}  // namespace spherepow
