// SHA-256 (FIPS 180-4), for one thread. OpenSSL does not run on a GPU.
#pragma once

#include <cstdint>

#include "common/protocol/pcg64.h"

namespace spherepow::gpu::sha256 {

// RootFraction takes the `degree`-th root of `prime`, and returns the first 32 bits of the root's
// fractional part.
constexpr uint32_t RootFraction(int prime, int degree) {
  uint64_t root = 0;
  for (int bit = 35; bit >= 0; --bit) {
    const uint64_t trial = root | uint64_t{1} << bit;
    Uint128 power = 1;
    for (int i = 0; i < degree; ++i) power *= trial;
    if (power <= static_cast<Uint128>(prime) << (32 * degree)) root = trial;
  }
  return static_cast<uint32_t>(root);
}

struct Constants {
  uint32_t start[8];
  uint32_t round[64];
};

constexpr Constants MakeConstants() {
  Constants constants{};
  for (int found = 0, n = 2; found < 64; ++n) {
    int divisor = 2;
    while (n % divisor != 0) ++divisor;
    if (divisor != n) continue;
    if (found < 8) constants.start[found] = RootFraction(n, 2);
    constants.round[found++] = RootFraction(n, 3);
  }
  return constants;
}

static __constant__ const Constants kConstants = MakeConstants();
static_assert(MakeConstants().start[0] == 0x6a09e667 && MakeConstants().round[63] == 0xc67178f2);

__device__ __forceinline__ uint32_t Turn(uint32_t x, int bits) {
  return __funnelshift_r(x, x, bits);
}
__device__ __forceinline__ uint32_t SwapBytes(uint32_t x) { return __byte_perm(x, 0, 0x0123); }

__device__ __forceinline__ void Compress(uint32_t (&state)[8], uint32_t (&w)[16]) {
  uint32_t v[8];
#pragma unroll
  for (int i = 0; i < 8; ++i) v[i] = state[i];
#pragma unroll
  for (int t = 0; t < 64; ++t) {
    if (t >= 16) {
      const uint32_t far = w[(t + 1) % 16];
      const uint32_t near = w[(t + 14) % 16];
      w[t % 16] += (Turn(far, 7) ^ Turn(far, 18) ^ far >> 3) + w[(t + 9) % 16] +
                   (Turn(near, 17) ^ Turn(near, 19) ^ near >> 10);
    }
    const uint32_t a = v[0];
    const uint32_t e = v[4];
    const uint32_t first = v[7] + (Turn(e, 6) ^ Turn(e, 11) ^ Turn(e, 25)) +
                           ((e & v[5]) ^ (~e & v[6])) + kConstants.round[t] + w[t % 16];
    const uint32_t second =
        (Turn(a, 2) ^ Turn(a, 13) ^ Turn(a, 22)) + ((a & v[1]) ^ (a & v[2]) ^ (v[1] & v[2]));
#pragma unroll
    for (int i = 7; i > 0; --i) v[i] = v[i - 1];
    v[4] += first;
    v[0] = first + second;
  }
#pragma unroll
  for (int i = 0; i < 8; ++i) state[i] += v[i];
}

// Hash hashes a message of fewer than 2^29 bytes. `read(first)` must return the 16 bytes from
// `first` on, with zeros past the message's end. `first` is always a multiple of 16, and is less
// than the message's length, `bytes`.
template <typename Read>
__device__ __forceinline__ void Hash(int bytes, uint32_t* digest, Read read) {
  uint32_t state[8];
#pragma unroll
  for (int i = 0; i < 8; ++i) state[i] = kConstants.start[i];
  const int padded = RoundUp(bytes + 9, 64);
#pragma unroll 1
  for (int first = 0; first < padded; first += 64) {
    uint32_t block[16];
#pragma unroll
    for (int i = 0; i < 16; i += 4) {
      const uint4 four = first + 4 * i < bytes ? read(first + 4 * i) : uint4{};
      block[i] = four.x, block[i + 1] = four.y, block[i + 2] = four.z, block[i + 3] = four.w;
    }
#pragma unroll
    for (int i = 0; i < 16; ++i) {
      block[i] = SwapBytes(block[i]);
      if (first + 4 * i == (bytes & ~3)) block[i] |= 0x80000000 >> bytes % 4 * 8;
    }
    if (first + 64 == padded) block[15] = 8U * bytes;
    Compress(state, block);
  }
#pragma unroll
  for (int i = 0; i < 8; ++i) digest[i] = SwapBytes(state[i]);
}

}  // namespace spherepow::gpu::sha256
