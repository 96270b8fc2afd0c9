// A HardwareReader asks a device's driver for a HardwareReport. The reader is for callers that must
// not hang even if the driver does.
#pragma once

#include <functional>
#include <future>
#include <optional>
#include <utility>

#include "common/backend/backend.h"
#include "common/base/mutex.h"

namespace spherepow {

// A HardwareReader is thread-safe.
class HardwareReader {
 public:
  using Ask = std::function<std::optional<HardwareReport>(const DeviceId&)>;

  HardwareReader(DeviceId device, Ask ask) : device_(std::move(device)), ask_(std::move(ask)) {}

  // Read returns the driver's report. It returns nothing if the driver has no report, or takes more
  // than half a second. A driver that hangs ties up one thread, and is not asked again until it
  // answers.
  std::optional<HardwareReport> Read();

 private:
  const DeviceId device_;
  const Ask ask_;
  Mutex mutex_;
  std::future<std::optional<HardwareReport>> unanswered_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace spherepow
