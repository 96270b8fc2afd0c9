// Lists of nonces as they are typed, such as 0-255,-1.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace spherepow::cli {

// Takes the same memory however long its ranges are.
class NonceList {
 public:
  // Numbers and ranges, joined by commas. A range includes both ends, which may be negative: -5--3.
  static absl::StatusOr<NonceList> Parse(const std::string& text);

  // How many are left.
  int64_t size() const { return size_; }

  // Removes the next `count`, or all that are left.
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
