// A way to tell a misspelt name from an unrelated one.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace spherepow {

// LikelyMeaning returns the known name that `name` is probably a misspelling of, or nothing.
// Letter case and punctuation are ignored. A long name may also differ by slips. A slip is a letter
// added, dropped or changed, or two neighbouring letters swapped. `lengths` sets how many slips are
// allowed. By default, a known name of 5 letters or more allows one, and a name of 8 allows two.
std::optional<std::string_view> LikelyMeaning(std::string_view name,
                                              std::span<const std::string_view> known,
                                              const std::vector<size_t>& lengths = {5, 8});

}  // namespace spherepow
