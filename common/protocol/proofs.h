// What a batch of proofs must be like before anyone judges it.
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

// The network's default (protocol §7).
inline constexpr double kDefaultFraudThreshold = 1e-7;

// How far our distance may be from that of the network's node, in units of σ.
inline constexpr double kNetworkToleranceSigmas = 0.006;

// InvalidArgument for more than kMaxProofs, or naming the index of a distance that is NaN,
// infinite or negative. No proofs at all is valid.
absl::Status ValidateProofs(std::span<const Proof> proofs);

// Pairs the two lists of a batch, which must be equally long and pass ValidateProofs.
absl::StatusOr<std::vector<Proof>> PairProofs(std::span<const int64_t> nonces,
                                              std::span<const double> distances);

// InvalidArgument unless it is from 0 to 1.
absl::Status ValidateFraudThreshold(double fraud_threshold);

}  // namespace spherepow
