// A way to tell a misspelt name from an unrelated one.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace spherepow {

// LikelyMeaning returns the known name that `name` is probably a misspelling of, or nothing.
// Letter case and punctuation are ignored. If the known name is long, `name` may also differ from
// it by a few slips. A slip is a letter added, dropped or changed, or two neighbouring letters
// swapped. `lengths` gives the fewest letters that a known name needs for one slip, for two slips,
// and so on. By default, one slip needs 5 letters and two slips need 8.
std::optional<std::string_view> LikelyMeaning(std::string_view name,
                                              std::span<const std::string_view> known,
                                              const std::vector<size_t>& lengths = {5, 8});

}  // namespace spherepow
