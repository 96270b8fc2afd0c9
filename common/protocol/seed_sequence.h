// NumPy's SeedSequence turns 32-bit words of entropy into a seeded random generator, called a
// stream (protocol §1). The code runs on both CPUs and GPUs.
#pragma once

#include <cstdint>

#include "common/arithmetic/portable.h"
#include "common/protocol/pcg64.h"

namespace spherepow {

// WordHash is the function hash(v) of protocol §1. Each call changes `constant` for the next call.
struct WordHash {
  uint32_t constant;
  uint32_t multiplier;

  SP_HOST_DEVICE uint32_t operator()(uint32_t value) {
    value ^= constant;
    constant *= multiplier;
    value *= constant;
    return value ^ (value >> 16);
  }
};

// SeedStream returns the stream as it is before its first draw. `entropy` must have at least four
// words.
SP_HOST_DEVICE Pcg64 SeedStream(const uint32_t* entropy, int words) {
  constexpr int kPool = 4;
  WordHash hash{0x43b0d7e5, 0x931e8875};
  uint32_t pool[kPool];
  for (int i = 0; i < kPool; ++i) pool[i] = hash(entropy[i]);
  for (int source = 0; source < words; ++source) {
    for (int target = 0; target < kPool; ++target) {
      if (source == target) continue;
      const uint32_t mixed = 0xca01f9dd * pool[target] -
                             0x4973f715 * hash(source < kPool ? pool[source] : entropy[source]);
      pool[target] = mixed ^ (mixed >> 16);
    }
  }
  WordHash output{0x8b51f9dd, 0x58f38ded};
  uint64_t s[4] = {};
  for (int i = 0; i < 8; ++i) s[i / 2] |= uint64_t{output(pool[i % kPool])} << (i % 2 * 32);

  Pcg64 stream{.state = 0, .increment = (Uint128{s[2]} << 64 | s[3]) * 2 + 1};
  stream.Step();
  stream.state += Uint128{s[0]} << 64 | s[1];
  stream.Step();
  return stream;
}

}  // namespace spherepow
