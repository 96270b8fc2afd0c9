// IEEE 754 binary16 as a storage type (docs/arithmetic.md §2.1).
#pragma once

#include <cmath>
#include <cstdint>

#include "common/arithmetic/portable.h"

namespace spherepow {

struct Half {
  uint16_t bits;
  friend bool operator==(Half, Half) = default;
};

inline constexpr float kLargestHalf = 65504.0F;

// ToHalf rounds to nearest even. Values past ±65504 become ±65504, so no result is infinite.
// `value` must not be NaN.
SP_HOST_DEVICE Half ToHalf(float value) {
#ifdef __CUDA_ARCH__
  Half result;
  asm("cvt.rn.satfinite.f16.f32 %0, %1;" : "=h"(result.bits) : "f"(value));
  return result;
#else
  const uint32_t sign = (BitCast<uint32_t>(value) >> 16) & 0x8000;
  const float size = std::fabs(value) < kLargestHalf ? std::fabs(value) : kLargestHalf;
  if (size < 0x1p-14F) {
    // Floats near 0.5 are 2^-24 apart, just as subnormal halves are. So adding 0.5 rounds `size` to
    // a subnormal half, which is left in the low bits of the sum.
    return {static_cast<uint16_t>(sign | (BitCast<uint32_t>(size + 0.5F) & 0x7ff))};
  }
  const uint32_t rebiased = BitCast<uint32_t>(size) - ((127 - 15) << 23);
  return {static_cast<uint16_t>(sign | ((rebiased + 0xfff + ((rebiased >> 13) & 1)) >> 13))};
#endif
}

// ToFloat converts exactly. `value` must be finite.
SP_HOST_DEVICE float ToFloat(Half value) {
#ifdef __CUDA_ARCH__
  float result;
  asm("cvt.f32.f16 %0, %1;" : "=f"(result) : "h"(value.bits));
  return result;
#else
  const uint32_t size = value.bits & 0x7fffU;
  const float magnitude = size < 0x400 ? static_cast<float>(size) * 0x1p-24F
                                       : BitCast<float>((size << 13) + ((127 - 15) << 23));
  return BitCast<float>(BitCast<uint32_t>(magnitude) | (value.bits & 0x8000U) << 16);
#endif
}

// DoubleToHalf is the protocol's "to float16". It rounds to float32 first, and then to float16.
SP_HOST_DEVICE Half DoubleToHalf(double value) { return ToHalf(static_cast<float>(value)); }

}  // namespace spherepow
