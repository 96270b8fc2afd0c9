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

// The network's default for fraud_threshold (protocol §7).
inline constexpr double kDefaultFraudThreshold = 1e-7;

// How far our distance may be from that of the network's node, in units of σ.
inline constexpr double kNetworkToleranceSigmas = 0.006;

// ValidateProofs returns InvalidArgument for more than kMaxProofs proofs. It does so too for a
// distance that is NaN, infinite or negative, and names its index. An empty list is valid.
absl::Status ValidateProofs(std::span<const Proof> proofs);

// PairProofs pairs the two lists of a batch, which must be equally long and pass ValidateProofs.
absl::StatusOr<std::vector<Proof>> PairProofs(std::span<const int64_t> nonces,
                                              std::span<const double> distances);

// ValidateFraudThreshold accepts a threshold from 0 to 1. Any other is InvalidArgument.
absl::Status ValidateFraudThreshold(double fraud_threshold);

}  // namespace spherepow
