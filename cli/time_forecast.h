// A TimeForecast warns early that a verification will take longer than its --timeout.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "absl/time/time.h"

namespace spherepow::cli {

class TimeForecast {
 public:
  // `deadline` is the time at which `timeout` runs out.
  TimeForecast(absl::Time deadline, absl::Duration timeout)
      : deadline_(deadline), timeout_(timeout) {}

  // The method Note records the progress so far. Do not call it before the model is loaded. If the
  // work will miss the deadline, the method returns a warning with advice. It warns at most once.
  std::optional<std::string> Note(absl::Time now, int64_t done, int64_t total);

 private:
  const absl::Time deadline_;
  const absl::Duration timeout_;
  std::optional<absl::Time> first_time_;
  int64_t first_done_ = 0;
  int64_t last_done_ = 0;
  bool warned_ = false;
};

}  // namespace spherepow::cli
