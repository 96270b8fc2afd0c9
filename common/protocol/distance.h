// The computation of a distance from the logits, in float64 (spec §6).
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "common/arithmetic/portable.h"
#include "common/protocol/pcg64.h"

namespace spherepow {

// TargetGap returns one coordinate of the difference between the normalised logits and the target.
// `length` is the Euclidean length of the vector of logits. If `length` is 0, every normalised
// logit is taken to be 0.
SP_HOST_DEVICE double TargetGap(float logit, double length, double target) {
  return (length == 0 ? 0.0 : static_cast<double>(logit) / length) - target;
}

// MakeTarget returns the target: the point on the unit sphere that the block hash generates.
std::vector<double> MakeTarget(const std::string& block_hash, int64_t vocab_size);

// Distance permutes the logits, and returns their distance from the target. `logits` must be as the
// model gives them, not yet permuted, and must have the same size as `target`.
double Distance(std::span<const float> logits, const Pcg64& permutation_stream,
                std::span<const double> target);

}  // namespace spherepow
