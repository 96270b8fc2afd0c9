// The proof of memory mixes its data with the rounds of the ChaCha cipher (docs/memory.md §2). The
// CPU code and the CUDA code share this source.
//
// The rounds work on a block of 16 words. The proof mixes 32 blocks side by side, and each of the
// 32 is called a lane. A `Word` is a 32-bit word of one lane, or a vector with the words of several
// lanes.
#pragma once

#include <cstdint>

#include "common/arithmetic/portable.h"
#include "common/memory/walk.h"

namespace spherepow::memory {

// Compilers turn these shifts into one rotation where the instruction set has it.
struct ShiftRotation {
  template <int kBits, typename Word>
  static SP_HOST_DEVICE Word Rotate(Word word) {
    return word << kBits | word >> (32 - kBits);
  }
};

template <typename Rotation, typename Word>
SP_HOST_DEVICE void QuarterRound(Word& a, Word& b, Word& c, Word& d) {
  a += b;
  d = Rotation::template Rotate<16>(d ^ a);
  c += d;
  b = Rotation::template Rotate<12>(b ^ c);
  a += b;
  d = Rotation::template Rotate<8>(d ^ a);
  c += d;
  b = Rotation::template Rotate<7>(b ^ c);
}

template <typename Rotation, typename Word>
SP_HOST_DEVICE void DoubleRound(Word (&x)[kWords]) {
  QuarterRound<Rotation>(x[0], x[4], x[8], x[12]);
  QuarterRound<Rotation>(x[1], x[5], x[9], x[13]);
  QuarterRound<Rotation>(x[2], x[6], x[10], x[14]);
  QuarterRound<Rotation>(x[3], x[7], x[11], x[15]);
  QuarterRound<Rotation>(x[0], x[5], x[10], x[15]);
  QuarterRound<Rotation>(x[1], x[6], x[11], x[12]);
  QuarterRound<Rotation>(x[2], x[7], x[8], x[13]);
  QuarterRound<Rotation>(x[3], x[4], x[9], x[14]);
}

// Stir runs `double_rounds` double rounds on `x`, and then adds the original words to the result.
template <typename Rotation, typename Word>
SP_HOST_DEVICE void Stir(Word (&x)[kWords], int double_rounds) {
  Word before[kWords];
  for (int w = 0; w < kWords; ++w) before[w] = x[w];
  for (int round = 0; round < double_rounds; ++round) DoubleRound<Rotation>(x);
  for (int w = 0; w < kWords; ++w) x[w] += before[w];
}

// SetBlock fills `x` with the initial words of a block. Call Stir next to finish the block.
template <typename Word>
SP_HOST_DEVICE void SetBlock(const Key& key, uint32_t number, Word lane, uint32_t domain,
                             Word (&x)[kWords]) {
  const Word zero = {};
  x[0] = zero + 0x61707865U;
  x[1] = zero + 0x3320646eU;
  x[2] = zero + 0x79622d32U;
  x[3] = zero + 0x6b206574U;
  for (int w = 0; w < 8; ++w) x[4 + w] = zero + key.words[w];
  x[12] = zero + number;
  x[13] = zero;
  x[14] = lane;
  x[15] = zero + domain;
}

// NamedItem returns the index of the item that is read next, in a data set of `items` items. `fold`
// is the XOR of word 0 of all 32 lanes (docs/memory.md §4).
SP_HOST_DEVICE uint32_t NamedItem(uint32_t fold, uint32_t items) {
  return static_cast<uint32_t>(uint64_t{fold} * items >> 32);
}

}  // namespace spherepow::memory
