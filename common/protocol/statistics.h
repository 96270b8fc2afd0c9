// The statistics of a count of invalid proofs. The system's maths library is not used, so every
// machine gets the same bits.
#pragma once

#include <cstdint>

namespace spherepow {

// ProbabilityHonest returns the chance that an honest node has at least `invalid` invalid proofs
// among `checked`. It assumes that each proof is invalid with a chance of 0.0005, independently of
// the others (protocol §7). The arguments must satisfy 0 <= invalid <= checked.
double ProbabilityHonest(int64_t checked, int64_t invalid);

// LargestFakeShare returns an upper bound, at 99.9% confidence, on the share of invalid proofs
// among all `population` proofs. The evidence is a sample of `checked` proofs, drawn without
// replacement, of which `invalid` failed. If the true share were above the bound, the chance of
// seeing so few failures would be under 1 in 1000. The arguments must satisfy 0 <= invalid <=
// checked <= population, and population >= 1.
double LargestFakeShare(int64_t population, int64_t checked, int64_t invalid);

}  // namespace spherepow
