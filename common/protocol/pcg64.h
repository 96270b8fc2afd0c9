// NumPy's PCG64 random generator, and NumPy's way of shuffling with it (protocol §1). The code runs
// on both CPUs and GPUs.
#pragma once

#include <cstdint>

#include "common/arithmetic/portable.h"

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

  // Uniform returns a value in [0, 1).
  SP_HOST_DEVICE double Uniform() { return static_cast<double>(Draw() >> 11) * 0x1p-53; }

  // Skip skips `draws` draws in logarithmic time.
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

// A Shuffler shuffles the array `places`, which has `n` entries and must at first hold the numbers
// 0 to n−1 in order. The caller passes a generator's draws to Take, one at a time, until done() is
// true. n must be at most 2^32.
class Shuffler {
 public:
  SP_HOST_DEVICE Shuffler(uint32_t* places, int64_t n)
      : places_(places), i_(static_cast<uint32_t>(n > 0 ? n - 1 : 0)) {
    while (mask_ < i_) mask_ = 2 * mask_ + 1;
  }

  SP_HOST_DEVICE bool done() const { return i_ == 0; }

  // Take uses one draw. It does nothing once done() is true.
  SP_HOST_DEVICE void Take(uint64_t draw) {
    TakeHalf(static_cast<uint32_t>(draw));
    TakeHalf(static_cast<uint32_t>(draw >> 32));
  }

 private:
  // `value` picks a place to swap with place `i_`. A value that is out of range is rejected, and
  // place `i_` is then swapped with itself. This useless swap avoids a branch that the CPU could
  // not predict.
  SP_HOST_DEVICE void TakeHalf(uint32_t value) {
    const bool accepted = (value & mask_) <= i_ && i_ > 0;
    const uint32_t j = accepted ? value & mask_ : i_;
    const uint32_t held = places_[j];
    places_[j] = places_[i_];
    places_[i_] = held;
    i_ -= accepted ? 1 : 0;
    mask_ >>= mask_ >> 1 >= i_ ? 1 : 0;
  }

  uint32_t* places_;
  uint32_t i_;
  uint32_t mask_ = 0;
};

}  // namespace spherepow
