// Gives each of a claim's cards a card of its own.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace spherepow::audit {

// Returns the kind that each card stands for, if any. Kind k has places[k] places, and card c costs
// costs[c][k] in one of them. As many places are filled as can be, and the highest cost is as low
// as it can be. Records depend on the very choice, which must not change.
std::vector<std::optional<size_t>> Match(std::span<const std::vector<int>> costs,
                                         std::vector<int64_t> places);

}  // namespace spherepow::audit
