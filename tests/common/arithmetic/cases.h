// This file defines the test inputs, called cases, of each function in docs/arithmetic.md. A case
// is identified by a 32-bit number c. The results of many cases are summed into a checksum, called
// a digest. The CPU and the GPU share this code, so tests can compare their digests.
#pragma once

#include <cstdint>

#include "common/arithmetic/elementary.h"
#include "common/arithmetic/scalar.h"
#include "common/protocol/distance.h"
#include "common/protocol/ziggurat.h"

namespace spherepow::sweep {

enum class Function {
  // For these functions, the argument is the float16 whose bits are c.
  kToFloat,
  kWeightCode,
  // For these functions, the argument is the float32 whose bits are c.
  kToHalf,
  kToCode,
  kSaturate,
  kSigmoid,
  kSoftmaxCurve,
  kInverseScale,
  kScale,
  kRootMeanSquare,  // Its other arguments are kSweptDim and kSweptEps.
  // For the remaining functions, the arguments are random, and c is their seed.
  kProductScales,
  kProject,
  kRotate,
  kAttentionScales,
  kSoftmaxWeight,
  kAddProduct,
  kPredictScales,
  kHiddenValue,
  kDoubleToHalf,
  kExp,
  kLog,
  kSinCos,
  kTargetGap,
  kNormal,
};
inline constexpr int kFunctions = static_cast<int>(Function::kNormal) + 1;

inline constexpr float kSweptDim = 1792;
inline constexpr float kSweptEps = 1e-5F;

// Cases stands for `count` case numbers: `first`, `first + stride` and so on, modulo 2^32.
struct Cases {
  uint32_t first;
  uint32_t stride;
  int64_t count;

  SP_HOST_DEVICE uint32_t At(int64_t i) const { return first + static_cast<uint32_t>(i) * stride; }
  Cases Part(int64_t from, int64_t size) const { return {At(from), stride, size}; }
};

// Term returns what case `c` adds to a digest. The sum is taken modulo 2^64, so the order of the
// cases does not matter. Different results give different terms, so a single wrong result always
// changes the digest.
SP_HOST_DEVICE uint64_t Term(uint32_t c, uint64_t result) {
  const uint64_t mixed = (result + (uint64_t{c} << 32)) * 0x9e3779b97f4a7c15;
  return mixed ^ mixed >> 32;
}

SP_HOST_DEVICE uint64_t Bits(int code) { return static_cast<uint8_t>(code); }
SP_HOST_DEVICE uint64_t Bits(Half value) { return value.bits; }
SP_HOST_DEVICE uint64_t Bits(float value) { return BitCast<uint32_t>(value); }
SP_HOST_DEVICE uint64_t Bits(double value) { return BitCast<uint64_t>(value); }
SP_HOST_DEVICE uint64_t Bits(Pair pair) { return Bits(pair.first) << 32 | Bits(pair.second); }

// FloatOf and HalfOf return the number whose bits are `c`. The functions under test do not accept
// NaN, so FloatOf and HalfOf return 0 in place of a NaN. HalfOf also returns 0 in place of an
// infinity.
SP_HOST_DEVICE float FloatOf(uint32_t c) {
  return BitCast<float>((c & 0x7fffffff) > 0x7f800000 ? 0U : c);
}
SP_HOST_DEVICE Half HalfOf(uint32_t c) {
  return {static_cast<uint16_t>((c & 0x7c00) == 0x7c00 ? 0 : c)};
}

// Draws generates random arguments, with a high share of edge cases.
class Draws {
 public:
  SP_HOST_DEVICE explicit Draws(uint32_t seed) : stream_{Uint128{seed} << 64, 1} {
    stream_.Skip(2);
  }

  SP_HOST_DEVICE Pcg64& stream() { return stream_; }

  // Real returns a float whose magnitude is below 2^16. Some results are zero or subnormal, and
  // some have few significant bits, so that they cause rounding ties.
  SP_HOST_DEVICE float Real() {
    const uint64_t draw = stream_.Draw();
    const auto bits = static_cast<uint32_t>(draw) & 0x807fffff;
    const auto kind = (draw >> 32) & 15;
    if (kind < 2) return BitCast<float>(kind == 0 ? bits & 0x80000000 : bits);
    const auto exponent = static_cast<uint32_t>(127 - 40 + (draw >> 36) % 56);
    return BitCast<float>((kind < 6 ? bits & 0xfff00000 : bits) | exponent << 23);
  }

  // Sum returns a value that a dot product of 8-bit integers could have. Small and large magnitudes
  // are both common, and so is the largest possible magnitude.
  SP_HOST_DEVICE int32_t Sum() {
    constexpr int32_t kLargest = 133144 * 127 * 127;
    const uint64_t draw = stream_.Draw();
    const auto size = static_cast<int32_t>((draw & 0x7fffffff) >> ((draw >> 32) & 31));
    const int32_t bounded = size > kLargest || ((draw >> 40) & 15) == 0 ? kLargest : size;
    return (draw >> 63) != 0 ? -bounded : bounded;
  }

  // UpTo returns a value from 0 to `most`. About half of the values are made smaller, by dividing
  // them by a random power of two from 1 to 2^31.
  SP_HOST_DEVICE double UpTo(double most) {
    const uint64_t shift = stream_.Draw() & 63;
    return stream_.Uniform() * most / static_cast<double>(uint64_t{1} << (shift < 32 ? shift : 0));
  }

 private:
  Pcg64 stream_;
};

// Arguments holds the random arguments of one case of a float32 function.
struct Arguments {
  float a, b, c, d;
  int32_t m, n;

  SP_HOST_DEVICE float size_a() const { return std::fabs(a); }
  SP_HOST_DEVICE float size_b() const { return std::fabs(b); }
  SP_HOST_DEVICE int32_t size_m() const { return m < 0 ? -m : m; }
};

SP_HOST_DEVICE Arguments ArgumentsOf(uint32_t c) {
  Draws draws(c);
  return {draws.Real(), draws.Real(), draws.Real(), draws.Real(), draws.Sum(), draws.Sum()};
}

// The next three functions return the arguments of the float64 functions. The lowest case numbers
// give the ends of each function's domain.
SP_HOST_DEVICE double ExpArgument(uint32_t c) {
  const double size = c < 4 ? (c < 2 ? 0 : 700) : Draws(c).UpTo(700);
  return c % 2 == 0 ? size : -size;
}
SP_HOST_DEVICE double LogArgument(uint32_t c) {
  if (c < 3) return c == 0 ? 1 : (c == 1 ? DBL_MIN : DBL_MAX);
  Draws draws(c);
  if (c % 3 == 0) return 1 - draws.UpTo(1);
  if (c % 3 == 1) return 1 + draws.UpTo(1);
  return BitCast<double>(draws.stream().Draw() % (uint64_t{2046} << 52) + (uint64_t{1} << 52));
}
SP_HOST_DEVICE double SinCosArgument(uint32_t c) {
  if (c == 0) return 0x1p20;
  return c < 4096 ? (c - 1) * (kPi / 4) : Draws(c).UpTo(0x1p20);
}

SP_HOST_DEVICE uint64_t SeededResult(Function function, const Arguments& x) {
  switch (function) {
    case Function::kProductScales:
      return Bits(Pair{NormProductScale(x.size_a(), RootMeanSquare(x.size_b(), 66, 1e-30F)),
                       RowProductScale(x.size_a())});
    case Function::kProject:
      return Bits(Project(x.m, x.a));
    case Function::kRotate:
      return Bits(Rotate({x.a, x.b}, {x.c, x.d}));
    case Function::kAttentionScales:
      return Bits(Pair{ScoreScale(x.size_a(), x.size_b(), x.c), MixScale(x.d, x.size_m() + 127)});
    case Function::kSoftmaxWeight:
      return Bits(SoftmaxWeight(-x.size_m(), x.size_a()));
    case Function::kAddProduct:
      return Bits(AddProduct(x.a, x.m, x.b));
    case Function::kPredictScales: {
      const FeedForwardScales scales = PredictScales(x.size_a(), x.size_m());
      return Bits(Pair{scales.code, scales.output});
    }
    default:
      return Bits(HiddenValue(x.m, x.n, x.size_a(), x.size_b()));
  }
}

SP_HOST_DEVICE uint64_t Float64Result(Function function, uint32_t c, const ZigguratTables& tables) {
  Draws draws(c);
  switch (function) {
    case Function::kDoubleToHalf:
      // DoubleToHalf rounds twice, first to float32. These arguments lie so close to a tie that
      // rounding directly to float16 would give a different result.
      return Bits(DoubleToHalf(BitCast<float>(BitCast<uint32_t>(draws.Real()) & ~0xfffU) *
                               (1 + (c % 2 == 0 ? 0x1p-40 : 0x1p-10 * draws.stream().Uniform()))));
    case Function::kExp:
      return Bits(Exp(ExpArgument(c)));
    case Function::kLog:
      return Bits(Log(LogArgument(c)));
    case Function::kSinCos: {
      const SineCosine turn = SinCos(SinCosArgument(c));
      return Bits(turn.sine) + 3 * Bits(turn.cosine);
    }
    case Function::kTargetGap: {
      const Arguments x = ArgumentsOf(c);
      return Bits(TargetGap(x.a, x.size_b(), draws.UpTo(1)));
    }
    default:
      return Bits(NextNormal(draws.stream(), tables));
  }
}

// Result runs the scalar version of `function` on case `c`, and returns the bits of its result.
SP_HOST_DEVICE uint64_t Result(Function function, uint32_t c, const ZigguratTables& tables) {
  switch (function) {
    case Function::kToFloat:
      return Bits(ToFloat(HalfOf(c)));
    case Function::kWeightCode:
      return Bits(WeightCode(HalfOf(c)));
    case Function::kToHalf:
      return Bits(ToHalf(FloatOf(c)));
    case Function::kToCode:
      return Bits(ToCode(FloatOf(c)));
    case Function::kSaturate:
      return Bits(Saturate(FloatOf(c)));
    case Function::kSigmoid:
      return Bits(Sigmoid(FloatOf(c)));
    case Function::kSoftmaxCurve:
      return Bits(SoftmaxCurve(FloatOf(c)));
    case Function::kInverseScale:
      return Bits(InverseScale(FloatOf(c)));
    case Function::kScale:
      return Bits(Scale(FloatOf(c)));
    case Function::kRootMeanSquare:
      return Bits(RootMeanSquare(std::fabs(FloatOf(c)), kSweptDim, kSweptEps));
    default:
      return function < Function::kDoubleToHalf ? SeededResult(function, ArgumentsOf(c))
                                                : Float64Result(function, c, tables);
  }
}

}  // namespace spherepow::sweep
