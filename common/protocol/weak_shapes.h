// The shortcuts that a small shape leaves open under the `sealed` profile (docs/security.md).
#pragma once

#include <cstdint>
#include <string>

#include "common/protocol/shape.h"

namespace spherepow {

// WeaknessOf says why work at this shape proves less than it seems to under `sealed`. It returns an
// empty string for a shape without such a weakness. The shape must be valid.
std::string WeaknessOf(const Shape& shape);

// TargetSum returns the sum of the target's coordinates, which decides how much a cheat can gain by
// choosing among inputs. A distance depends in part on mean(logits) · Σ target. No permutation
// changes that term, and a nonce's input predicts the mean. So a cheat who ranks inputs by the mean
// gains in proportion to this sum. Over all block hashes, the sum is about a standard normal
// variable.
double TargetSum(const std::string& block_hash, int64_t vocab_size);

// ClosesTheLeak returns whether the block hash leaves such a cheat at most a fortieth of the usual
// gain. One hash in 60 does, so whoever draws a fresh hash can keep drawing until this is true.
bool ClosesTheLeak(const std::string& block_hash, int64_t vocab_size);

}  // namespace spherepow
