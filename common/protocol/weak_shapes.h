// The shortcuts that a small shape leaves open under the `sealed` profile (docs/security.md).
#pragma once

#include <cstdint>
#include <string>

#include "common/protocol/shape.h"

namespace spherepow {

// With some shapes, a cheat can save work even under `sealed`. For such a shape, WeaknessOf returns
// a text that describes the weakness. For any other shape it returns an empty string. The shape
// must be valid.
std::string WeaknessOf(const Shape& shape);

// TargetSum returns the sum of the target's coordinates. Over all block hashes, this sum has
// roughly a standard normal distribution.
//
// The sum matters because every distance depends partly on the product of this sum and the mean of
// the logits. Permuting the logits does not change their mean, and a cheat can estimate the mean
// from a nonce's input without running the model. So the cheat can run the model on only the most
// promising nonces. This shortcut is called the leak. The cheat's advantage is proportional to the
// sum's absolute value.
double TargetSum(const std::string& block_hash, int64_t vocab_size);

// ClosesTheLeak returns true if the block hash's TargetSum is so near 0 that the cheat gets at most
// a fortieth of the advantage that an average hash gives. About one hash in 60 is like that, so
// whoever chooses the block hash can keep drawing new ones until ClosesTheLeak returns true.
bool ClosesTheLeak(const std::string& block_hash, int64_t vocab_size);

}  // namespace spherepow
