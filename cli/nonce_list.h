// Lists of nonces as a user types them, such as 0-255,-1.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace spherepow::cli {

// A NonceList stores ranges, so a long range takes no more memory than a short one.
class NonceList {
 public:
  // Parse reads numbers and ranges, joined by commas. A range includes both of its ends. The ends
  // may be negative: -5--3 means -5, -4 and -3.
  static absl::StatusOr<NonceList> Parse(const std::string& text);

  // How many nonces are left.
  int64_t size() const { return size_; }

  // Take removes and returns the next `count` nonces, or all that are left if there are fewer.
  std::vector<int64_t> Take(int64_t count);

 private:
  struct Range {
    int64_t first;
    int64_t last;
  };

  std::vector<Range> ranges_;
  size_t next_ = 0;
  int64_t size_ = 0;
};

}  // namespace spherepow::cli
