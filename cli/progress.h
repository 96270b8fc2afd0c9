// A display of progress on standard error. It shows nothing unless standard error is a terminal.
#pragma once

#include <cstdint>
#include <string>

#include "absl/time/time.h"

namespace spherepow::cli {

// Only one thread at a time may use a Progress. Call Clear before printing anything else.
class Progress {
 public:
  Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { Clear(); }

  // Show replaces the display with `text`, which must be ASCII. The text is cut to fit the
  // terminal.
  void Show(const std::string& text);

  // Count shows a line such as "recomputed 66 of 200, 12 s left". It redraws at most ten times a
  // second.
  void Count(const char* verb, int64_t done, int64_t total);

  void Clear();

 private:
  bool enabled_;
  int lines_shown_ = 0;
  absl::Time last_drawn_ = absl::InfinitePast();
  absl::Time first_count_time_;
  int64_t first_count_ = -1;
};

}  // namespace spherepow::cli
