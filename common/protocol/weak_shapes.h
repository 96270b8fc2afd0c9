// The shortcuts that a small shape leaves open under the `sealed` profile (docs/security.md).
#pragma once

#include <cstdint>
#include <string>

#include "common/protocol/shape.h"

namespace spherepow {

// WeaknessOf says why work at this shape proves less than it seems to under `sealed`. It returns an
// empty string for a shape without such a weakness. The shape must be valid.
std::string WeaknessOf(const Shape& shape);

// TargetSum returns the sum of the target's coordinates. Over all block hashes, this sum has
// roughly a standard normal distribution.
//
// The sum matters because one term of every distance is the sum times the mean of the logits.
// Permuting the logits does not change their mean, and a cheat can estimate the mean from a nonce's
// input without running the model. So the cheat can run the model on only the most promising
// nonces. This shortcut is called the leak, and its gain is proportional to the size of the sum.
double TargetSum(const std::string& block_hash, int64_t vocab_size);

// ClosesTheLeak returns true if the block hash's TargetSum is so near 0 that the cheat gets at most
// a fortieth of the usual gain. About one hash in 60 is like that, so whoever chooses the block
// hash can keep drawing new ones until ClosesTheLeak returns true.
bool ClosesTheLeak(const std::string& block_hash, int64_t vocab_size);

}  // namespace spherepow
