// Rough costs of a shape, for decisions that need only an order of magnitude.
#pragma once

#include "absl/time/time.h"
#include "common/engine/engine.h"

namespace spherepow {

// NonceWork counts the multiplications of one nonce of a valid shape. Mainnet has about 4.6e12.
inline double NonceWork(const Shape& shape) {
  // On average, a position attends to half of the positions. Each attention score needs an
  // exponential, which counts as 64 multiplications.
  const double attention = static_cast<double>(shape.n_layers * shape.n_heads * shape.seq_len) *
                           static_cast<double>(shape.head_dim() + 32);
  // Permuting a logit takes about as long as 2,000 multiplications.
  return (static_cast<double>(shape.parameter_count()) + attention) *
             static_cast<double>(shape.seq_len) +
         2000 * static_cast<double>(shape.vocab_size);
}

// SlowestNonceTime estimates how long a nonce takes on a slow engine of the class `speed`.
inline absl::Duration SlowestNonceTime(const Shape& shape, Speed speed) {
  const double rate = speed == Speed::kAccelerator ? 1e12 : speed == Speed::kProcessor ? 1e10 : 1e9;
  return absl::Seconds(NonceWork(shape) / rate);
}

}  // namespace spherepow
