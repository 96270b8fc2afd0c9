// These functions recognise distances that a tool has rounded, so that an honest prover is not
// convicted for them.
#pragma once

#include <optional>
#include <span>

#include "common/protocol/round.h"

namespace spherepow {

// DigitsOfRounding tests whether rounding all the `recomputed` distances to the same number of
// digits gives the claimed distances. If so, it returns that number of digits, which is from 6 to
// 16. Otherwise it returns nothing. The digits may be significant digits or decimal places, but
// must be of the same kind in all claims.
std::optional<int> DigitsOfRounding(std::span<const Proof> claims,
                                    std::span<const double> recomputed);

// ApparentDigitsOfRounding guesses from the claims alone whether they were rounded. If they seem
// rounded, it returns how many significant digits are enough to write every claimed distance, from
// 1 to 16. Otherwise it returns nothing. The claims seem rounded only if unrounded distances would
// all have so few digits with a chance under 1 in 10^9.
std::optional<int> ApparentDigitsOfRounding(std::span<const Proof> claims);

}  // namespace spherepow
