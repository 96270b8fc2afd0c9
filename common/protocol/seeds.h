// The random streams that are seeded by a block hash, a public key and a nonce (protocol §3, §4,
// §8).
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "common/arithmetic/half.h"
#include "common/protocol/pcg64.h"
#include "common/protocol/sha256.h"

namespace spherepow {

// The standard deviation of the pool's values.
inline constexpr double kWeightSpread = 0.02;

// PoolValue turns a standard normal number, drawn from PoolStream, into a value of the pool.
SP_HOST_DEVICE Half PoolValue(double normal) { return DoubleToHalf(kWeightSpread * normal); }

Pcg64 PoolStream(const std::string& block_hash);
Pcg64 TargetStream(const std::string& block_hash);

// NonceSeeds makes the streams of one nonce. The two strings are held by reference, so they must
// outlive the NonceSeeds.
struct NonceSeeds {
  const std::string& block_hash;
  const std::string& public_key;
  int64_t nonce;

  Pcg64 InputStream() const;
  Pcg64 PermutationStream() const;  // This one is for the gonka profile.
  Pcg64 SealedPermutationStream(const Digest& residual_digest) const;
};

// FillInput fills `input`, which has seq_len × dim values. `stream` comes from InputStream.
void FillInput(Pcg64 stream, std::span<Half> input);

// HashResidual returns the digest that SealedPermutationStream needs. `residual` is the final
// residual stream, which has seq_len × dim values.
Digest HashResidual(std::span<const Half> residual, int64_t dim);

}  // namespace spherepow
