// Attention's constants, which the host computes once for a shape (spec §4.3).
#pragma once

#include <cstdint>
#include <vector>

#include "common/arithmetic/scalar.h"
#include "common/protocol/shape.h"

namespace spherepow {

// RotationTable returns a cosine and a sine for each position and each pair of an attention head's
// dimensions. The table has seq_len rows and head_dim / 2 columns.
std::vector<Pair> RotationTable(const Shape& shape);

// HeadFactor returns log2(e) / (8 · sqrt(head_dim)), a factor in the scale of attention's scores.
float HeadFactor(int64_t head_dim);

}  // namespace spherepow
