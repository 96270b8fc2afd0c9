// These functions compute the pass rate (protocol §6), and adjust r_target from one epoch to the
// next (protocol §11). Every result has the same bits on every machine. The functions are
// thread-safe.
#pragma once

#include <cstdint>

#include "absl/status/statusor.h"

namespace spherepow {

// NextTarget keeps the pass rate between these two limits. Below the lower limit, hardly any of the
// 2^63 nonces is a proof. Above the upper limit, most nonces are proofs, so the statistical rule
// would accept most of the nonces that a cheat picks at random.
inline constexpr double kLowestPassRate = 1e-18;
inline constexpr double kHighestSteeredPassRate = 0.5;

// PassRate returns the chance that a nonce's distance is below `r_target`. This is the cumulative
// distribution function of distances. The result's relative error is under 1e-9, but a chance under
// 1e-150 may come out as 0. `vocab_size` must be valid, and `r_target` must not be NaN.
double PassRate(int64_t vocab_size, double r_target);

// TargetForPassRate is the inverse of PassRate. `pass_rate` must be from kLowestPassRate to 1, or
// the result is InvalidArgument.
absl::StatusOr<double> TargetForPassRate(int64_t vocab_size, double pass_rate);

// NextTarget returns the next epoch's r_target, after an epoch in which `r_target` gave `proofs`
// proofs. The new r_target aims for `wanted_proofs` proofs, but changes the pass rate by at most a
// factor of two. For a bad argument, the error is InvalidArgument and names the argument.
absl::StatusOr<double> NextTarget(int64_t vocab_size, double r_target, int64_t proofs,
                                  int64_t wanted_proofs);

}  // namespace spherepow
