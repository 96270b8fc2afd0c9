#include "cli/nonce_list.h"

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/base/text.h"

namespace spherepow::cli {

absl::StatusOr<NonceList> NonceList::Parse(const std::string& text) {
  NonceList list;
  for (absl::string_view part : absl::StrSplit(text, ',')) {
    part = absl::StripAsciiWhitespace(part);
    const auto refuse = [&](const char* why) {
      return absl::InvalidArgumentError(absl::StrCat("--nonces has ", Quoted(part), "; ", why));
    };
    const size_t dash = part.find('-', 1);
    Range range{};
    if (!absl::SimpleAtoi(part.substr(0, dash), &range.first) ||
        !absl::SimpleAtoi(dash == part.npos ? part : part.substr(dash + 1), &range.last)) {
      return refuse("each part must be a whole number of 64 bits, or a range such as 0-255");
    }
    if (range.last < range.first) return refuse("a range must go upwards");
    int64_t span = 0;
    if (__builtin_sub_overflow(range.last, range.first, &span) || span >= INT64_MAX - list.size_) {
      return refuse("the list must have fewer than 2^63 nonces");
    }
    list.size_ += span + 1;
    list.ranges_.push_back(range);
  }
  return list;
}

std::vector<int64_t> NonceList::Take(int64_t count) {
  std::vector<int64_t> nonces;
  for (; size_ > 0 && std::ssize(nonces) < count; --size_) {
    Range& range = ranges_[next_];
    nonces.push_back(range.first);
    if (range.first == range.last) {
      ++next_;
    } else {
      ++range.first;
    }
  }
  return nonces;
}

}  // namespace spherepow::cli
