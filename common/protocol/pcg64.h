// NumPy's PCG64 generator and its permutation, for host and device (protocol §1).
#pragma once

#include <cstdint>

#include "common/numeric/portable.h"

namespace spherepow {

__extension__ using Uint128 = unsigned __int128;

struct Pcg64 {
  Uint128 state;
  Uint128 increment;

  static SP_HOST_DEVICE constexpr Uint128 Multiplier() {
    return Uint128{0x2360ed051fc65da4} << 64 | 0x4385df649fccf645;
  }

  SP_HOST_DEVICE void Step() { state = state * Multiplier() + increment; }

  SP_HOST_DEVICE uint64_t Draw() {
    Step();
    const uint64_t folded = static_cast<uint64_t>(state >> 64) ^ static_cast<uint64_t>(state);
    const auto turn = static_cast<unsigned>(state >> 122);
    return folded >> turn | folded << ((64 - turn) & 63);
  }

  // In [0, 1).
  SP_HOST_DEVICE double Uniform() { return static_cast<double>(Draw() >> 11) * 0x1p-53; }

  // Skips `draws` draws in logarithmic time.
  SP_HOST_DEVICE void Skip(uint64_t draws) {
    Uint128 factor = Multiplier();
    Uint128 addend = increment;
    for (; draws != 0; draws >>= 1) {
      if ((draws & 1) != 0) state = state * factor + addend;
      addend *= factor + 1;
      factor *= factor;
    }
  }
};

// Turns `places`, which holds 0..n−1, into the stream's permutation of n. Needs n <= 2^32.
template <typename Index>
SP_HOST_DEVICE void Shuffle(Pcg64 stream, Index* places, int64_t n) {
  auto i = static_cast<uint32_t>(n > 0 ? n - 1 : 0);
  uint32_t mask = 0xffffffff;
  while (i > 0) {
    uint64_t draw = stream.Draw();
    for (int half = 0; half < 2 && i > 0; ++half, draw >>= 32) {
      while (mask >> 1 >= i) mask >>= 1;
      const uint32_t j = static_cast<uint32_t>(draw) & mask;
      if (j > i) continue;
      const Index held = places[j];
      places[j] = places[i];
      places[i--] = held;
    }
  }
}

}  // namespace spherepow
