// Telling a misspelt name from an unrelated one.
#pragma once

#include <optional>
#include <span>
#include <string_view>

namespace spherepow {

// The known name that `name` most resembles, if it differs only in letter case and punctuation, or
// besides by one slip (two in a name of eight letters or more, none in one of under five). A slip
// is a letter added, dropped or changed, or two neighbours swapped.
std::optional<std::string_view> LikelyMeaning(std::string_view name,
                                              std::span<const std::string_view> known);

}  // namespace spherepow
