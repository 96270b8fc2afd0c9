// The matching of a host's real cards with the cards that its claim names.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace spherepow::audit {

// Match returns, for each real card, the index of the claimed kind that it is matched with. A card
// that is left over gets nullopt. The claim has places[k] cards of kind k, and matching real card c
// with kind k costs costs[c][k].
//
// Match pairs up as many cards as it can, and keeps the cost of the costliest pair as low as it
// can. Several matchings may be equally good. Future versions of Match must choose the same one,
// because stored records depend on that choice.
std::vector<std::optional<size_t>> Match(std::span<const std::vector<int>> costs,
                                         std::vector<int64_t> places);

}  // namespace spherepow::audit
