// The checks that a batch of proofs must pass before it is judged.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "common/protocol/round.h"

namespace spherepow {

// The most proofs in one batch or file.
inline constexpr int64_t kMaxProofs = 2'000'000;

// Gonka's default for fraud_threshold (protocol §7).
inline constexpr double kDefaultFraudThreshold = 1e-7;

// How far a distance that spherepow computes may be from the one that Gonka's node computes, in
// units of σ.
inline constexpr double kNetworkToleranceSigmas = 0.006;

// ValidateProofs returns InvalidArgument for more than kMaxProofs proofs. It also refuses a
// distance that is NaN, infinite or negative, and the error names that proof's index. An empty list
// is valid.
absl::Status ValidateProofs(std::span<const Proof> proofs);

// PairProofs makes a Proof from each nonce and its distance. It fails unless the two lists are
// equally long and the proofs pass ValidateProofs.
absl::StatusOr<std::vector<Proof>> PairProofs(std::span<const int64_t> nonces,
                                              std::span<const double> distances);

// ValidateFraudThreshold accepts a threshold from 0 to 1. Any other is InvalidArgument.
absl::Status ValidateFraudThreshold(double fraud_threshold);

}  // namespace spherepow
