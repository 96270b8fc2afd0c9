// The option --sample. The commands `open` and `verify` share this class, because both must read
// the option in the same way.
#pragma once

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/numbers.h"
#include "common/base/range.h"
#include "common/options/command_line.h"
#include "common/protocol/verdict.h"

namespace spherepow::cli {

class SampleOption {
 public:
  void AddTo(Options options, const std::string& help) {
    options.Add("--sample", &text_, help).Value("N");
  }

  // Size returns the sample's size. For "all" that is kWholeBatch.
  absl::StatusOr<int64_t> Size() const {
    if (text_ == "all") return kWholeBatch;
    if (int64_t size = 0; absl::SimpleAtoi(text_, &size) && size >= 1) return size;
    return OutOfRange("--sample", Quoted(text_), "at least 1, or all");
  }

 private:
  std::string text_ = std::to_string(kDefaultSampleSize);
};

}  // namespace spherepow::cli
