// What differs between the profiles.
#pragma once

#include <algorithm>
#include <array>

#include "common/protocol/round.h"

namespace spherepow {

struct ProfileTraits {
  Profile profile;
  const char* name;
  // If true, the final residual stream seeds the permutation of the logits. The whole residual
  // stream must then be computed exactly, since one differing bit gives an unrelated distance.
  bool hashes_residual;
};

inline constexpr auto kProfiles = std::to_array<ProfileTraits>({
    {.profile = Profile::kGonka, .name = "gonka", .hashes_residual = false},
    {.profile = Profile::kSealed, .name = "sealed", .hashes_residual = true},
});

constexpr const ProfileTraits& TraitsOf(Profile profile) {
  return *std::ranges::find(kProfiles, profile, &ProfileTraits::profile);
}

// OperationsPerNonce counts the operations in the layers' matrix products. Each multiplication is
// one operation, and so is each addition. Every figure in TOPS is a rate of nonces times this
// count, so changing the count would change the figures in an audit's record.
inline double OperationsPerNonce(const Shape& shape, Profile profile) {
  const int64_t positions = shape.n_layers * shape.seq_len;
  const int64_t finished = positions - (TraitsOf(profile).hashes_residual ? 0 : shape.seq_len - 1);
  return 2 * static_cast<double>(shape.dim) *
         static_cast<double>(positions * shape.qkv_dim() +
                             finished * (shape.dim + 3 * shape.hidden_dim()));
}

}  // namespace spherepow
