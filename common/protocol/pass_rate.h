// The share of nonces that are proofs (protocol §6).
#pragma once

#include <cstdint>

namespace spherepow {

// The chance that a random direction in `vocab_size` dimensions, at least 2, lies within `r_target`
// of the target, to 1e-10. It uses libm, so two machines may differ in the last bits.
double ExpectedPassRate(int64_t vocab_size, double r_target);

}  // namespace spherepow
