// These functions recognise distances that a tool has rounded, so that an honest prover is not
// convicted for them.
#pragma once

#include <optional>
#include <span>

#include "common/protocol/round.h"

namespace spherepow {

// DigitsOfRounding tests whether the claimed distances are the `recomputed` distances after
// rounding, all to one number of digits. If so, it returns that number, which is from 6 to 16.
// Otherwise it returns nothing. The digits may be significant digits or decimal places, but must be
// of the same kind in all claims.
std::optional<int> DigitsOfRounding(std::span<const Proof> claims,
                                    std::span<const double> recomputed);

// ApparentDigitsOfRounding guesses from the claims alone whether they were rounded. It returns the
// number of significant digits, from 1 to 16, that every claim fits into. It returns nothing unless
// the evidence is strong: the chance that unrounded distances are all so short must be under 1 in
// 10^9.
std::optional<int> ApparentDigitsOfRounding(std::span<const Proof> claims);

}  // namespace spherepow
