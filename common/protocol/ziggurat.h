// NumPy's way of drawing normally distributed numbers, the ziggurat method (protocol §1, spec §3).
// The code runs on both CPUs and GPUs.
#pragma once

#include <cstdint>

#include "common/arithmetic/elementary.h"
#include "common/arithmetic/portable.h"
#include "common/protocol/pcg64.h"

namespace spherepow {

inline constexpr double kZigguratEdge = 3.6541528853610088;

// The tables that protocol §1 calls K, W and F. The method cuts the area under the normal curve
// into 256 horizontal layers, and each table has an entry for every layer.
struct ZigguratTables {
  uint64_t k[256];
  double w[256];
  double f[256];
};

const ZigguratTables& HostZigguratTables();

// A NormalAttempt is one try at drawing a normal value. An attempt does not depend on the stream's
// earlier draws, so separate chunks of a stream can be turned into normal values independently.
struct NormalAttempt {
  double value;
  int draws;  // How many draws the attempt took from the stream.
  bool accepted;
};

SP_HOST_DEVICE double NormalDensity(double x) { return Exp(-0.5 * x * x); }

SP_HOST_DEVICE NormalAttempt AttemptNormal(Pcg64& stream, const ZigguratTables& tables) {
  const uint64_t draw = stream.Draw();
  const auto layer = static_cast<int>(draw & 0xff);
  const uint64_t magnitude = (draw >> 9) & ((uint64_t{1} << 52) - 1);
  const double size = static_cast<double>(static_cast<int64_t>(magnitude)) * tables.w[layer];
  // The sign is random, so a branch on it would be mispredicted half the time.
  const auto z = BitCast<double>(BitCast<uint64_t>(size) | (draw & 0x100) << 55);
  if (__builtin_expect(magnitude < tables.k[layer], 1)) return {z, 1, true};
  if (layer != 0) {
    const double height = (tables.f[layer - 1] - tables.f[layer]) * stream.Uniform();
    return {z, 2, height + tables.f[layer] < NormalDensity(z)};
  }
  for (int draws = 3;; draws += 2) {
    const double a = -Log(1 - stream.Uniform()) / kZigguratEdge;
    const double b = -Log(1 - stream.Uniform());
    if (b + b > a * a) {
      return {(magnitude & 0x100) != 0 ? -(kZigguratEdge + a) : kZigguratEdge + a, draws, true};
    }
  }
}

SP_HOST_DEVICE double NextNormal(Pcg64& stream, const ZigguratTables& tables) {
  for (;;) {
    if (const NormalAttempt attempt = AttemptNormal(stream, tables); attempt.accepted) {
      return attempt.value;
    }
  }
}

}  // namespace spherepow
