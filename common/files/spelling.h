// A way to tell a misspelt name from an unrelated one.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace spherepow {

// LikelyMeaning returns the known name that `name` is probably a misspelling of, or nothing.
// Differences in letter case and punctuation are always allowed. Longer names may have slips too:
// by default, one slip if the known name has at least 5 letters, and two if it has at least 8.
// `lengths` sets those limits. A slip is a letter added, dropped or changed, or two neighbours
// swapped.
std::optional<std::string_view> LikelyMeaning(std::string_view name,
                                              std::span<const std::string_view> known,
                                              const std::vector<size_t>& lengths = {5, 8});

}  // namespace spherepow
