// These functions draw the sample of proofs that a verifier checks (protocol §10). The method is
// fixed, so that anyone can repeat it.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/protocol/round.h"

namespace spherepow {

// DistinctProofs sorts the proofs by nonce, and drops repeats. A repeated nonce keeps its first
// distance.
std::vector<Proof> DistinctProofs(std::span<const Proof> proofs);

// DrawSample draws `size` of the distinct proofs, and returns them sorted by nonce. If there are no
// more than `size`, it returns them all.
std::vector<Proof> DrawSample(std::span<const Proof> distinct, int64_t size,
                              const std::string& seed);

// FreshSeed returns 128 bits that nobody can predict, in hexadecimal.
absl::StatusOr<std::string> FreshSeed();

}  // namespace spherepow
