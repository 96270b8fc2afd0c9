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

// NonceSeeds makes the streams of one nonce. It holds references, so the strings must outlive it.
struct NonceSeeds {
  const std::string& block_hash;
  const std::string& public_key;
  int64_t nonce;

  Pcg64 InputStream() const;
  Pcg64 PermutationStream() const;  // This one is for the gonka profile.
  Pcg64 SealedPermutationStream(const Digest& residual_digest) const;
};

// FillInput fills `input`, which is seq_len × dim, from an InputStream.
void FillInput(Pcg64 stream, std::span<Half> input);

// HashResidual returns the sealed profile's digest of a final residual stream of seq_len × dim
// values.
Digest HashResidual(std::span<const Half> residual, int64_t dim);

}  // namespace spherepow
