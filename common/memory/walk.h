// The sizes and the types of a walk (docs/memory.md, cited here as "memory §N").
#pragma once

#include <cstdint>

namespace spherepow::memory {

// An item, like a walk's state, is a block of 16 words for each of 32 lanes.
inline constexpr int kLanes = 32;
inline constexpr int kWords = 16;
inline constexpr int64_t kItemBytes = int64_t{4} * kLanes * kWords;
inline constexpr int64_t kMostItems = 1 << 29;

inline constexpr int kSteps = 64;
inline constexpr int64_t kWalkBytes = kSteps * kItemBytes;

inline constexpr uint32_t kItemDomain = 1;
inline constexpr uint32_t kWalkDomain = 2;
inline constexpr int kItemDoubleRounds = 640;
inline constexpr int kWalkDoubleRounds = 4;  // A walk has so many at its start and at its end.

// A card walks at most so many nonces under one key, and finds at most so many proofs among them.
inline constexpr int64_t kMostNonces = 1 << 24;
inline constexpr int kMostProofs = 512;

// A key is the 32 bytes of a SHA-256 digest, read as little-endian words.
struct Key {
  uint32_t words[8];
};

struct WalkProof {
  uint64_t nonce;
  uint64_t digest;

  friend bool operator==(const WalkProof&, const WalkProof&) = default;
};

// A keyed proof is a proof with the key of its link, which is all that it takes to repeat the walk.
struct KeyedProof {
  Key key;
  WalkProof proof;
};
static_assert(sizeof(KeyedProof) == 48, "opencl/walk.cl reads this layout");

// The most walks that a device repeats in one call. So many keep the largest GPUs busy.
inline constexpr int64_t kMostRepeats = 2048;

// The proofs as a kernel delivers them, in no order. `count` goes on when the places have run out.
struct FoundProofs {
  uint32_t count;
  WalkProof places[kMostProofs];
};
static_assert(sizeof(FoundProofs) == 8 + 16 * kMostProofs, "opencl/walk.cl writes this layout");

}  // namespace spherepow::memory
