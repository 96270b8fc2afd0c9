// These are the sizes and types of the proof of memory (docs/memory.md, which the code cites as
// "memory §N").
//
// A device fills its memory with a data set, which is an array of random items. A walk reads kSteps
// items, and each item decides which one is read next. A key and a number, the nonce, decide where
// the walk starts. The walk's 64-bit result is its digest. A walk with a small digest is a proof.
#pragma once

#include <cstdint>

namespace spherepow::memory {

// An item has kLanes parts, called lanes, and each lane has kWords words of 32 bits.
inline constexpr int kLanes = 32;
inline constexpr int kWords = 16;
inline constexpr int64_t kItemBytes = int64_t{4} * kLanes * kWords;
inline constexpr int64_t kMostItems = 1 << 29;

inline constexpr int kSteps = 64;
inline constexpr int64_t kWalkBytes = kSteps * kItemBytes;

inline constexpr uint32_t kItemDomain = 1;
inline constexpr uint32_t kWalkDomain = 2;
inline constexpr int kItemDoubleRounds = 640;
// A walk runs this many ChaCha double rounds at its start, and again at its end.
inline constexpr int kWalkDoubleRounds = 4;

// For any one key, a device may do at most kMostNonces walks and report at most kMostProofs proofs.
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

// A KeyedProof is a proof together with the key of its walk, so that the walk can be repeated.
struct KeyedProof {
  Key key;
  WalkProof proof;
};
static_assert(sizeof(KeyedProof) == 48, "opencl/walk.cl reads this layout");

// A device repeats at most this many walks in one call. That is enough to keep the largest GPUs
// busy.
inline constexpr int64_t kMostRepeats = 2048;

// A GPU kernel writes its proofs to a FoundProofs, in any order. `count` includes the proofs that
// did not fit in `places`, so it can exceed kMostProofs.
struct FoundProofs {
  uint32_t count;
  WalkProof places[kMostProofs];
};
static_assert(sizeof(FoundProofs) == 8 + 16 * kMostProofs, "opencl/walk.cl writes this layout");

}  // namespace spherepow::memory
