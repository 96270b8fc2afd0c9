// Elementary functions in float64 that give the same bits on every host and device
// (docs/arithmetic.md §2.2 to §2.4). They use only IEEE operations, never the platform's exp, log,
// sin or cos.
#pragma once

#include <cmath>
#include <cstdint>

#include "common/arithmetic/portable.h"

namespace spherepow {

inline constexpr double kPi = 0x1.921fb54442d18p+1;
inline constexpr double kLog2E = 0x1.71547652b82fep+0;
inline constexpr double kLn2High = 0x1.62e42fefa39efp-1;
inline constexpr double kLn2Low = 0x1.abc9e3b39803fp-56;

namespace elementary_internal {

// The result is exact in float64 up to n = 18.
SP_HOST_DEVICE constexpr double Factorial(int n) {
  double product = 1;
  for (int i = 2; i <= n; ++i) product *= i;
  return product;
}

// FactorialSeries computes a polynomial in x by Horner's rule. The coefficients are 1/n!, where n
// goes from kFirst to kLast in steps of kStep. For example, FactorialSeries<1, 2, 5>(x) is 1/1! +
// x/3! + x²/5!.
template <int kFirst, int kStep, int kLast>
SP_HOST_DEVICE double FactorialSeries(double x) {
  constexpr double kCoefficient = 1 / Factorial(kFirst);
  if constexpr (kFirst == kLast) {
    return kCoefficient;
  } else {
    return std::fma(FactorialSeries<kFirst + kStep, kStep, kLast>(x), x, kCoefficient);
  }
}

// OddSeries computes a polynomial in x by Horner's rule. The coefficients are 1/n, where n goes
// from kFirst to kLast in steps of 2. For example, OddSeries<3, 7>(x) is 1/3 + x/5 + x²/7.
template <int kFirst, int kLast>
SP_HOST_DEVICE double OddSeries(double x) {
  constexpr double kCoefficient = 1.0 / kFirst;
  if constexpr (kFirst == kLast) {
    return kCoefficient;
  } else {
    return std::fma(OddSeries<kFirst + 2, kLast>(x), x, kCoefficient);
  }
}

}  // namespace elementary_internal

// Exp returns e^x for |x| <= 700.
SP_HOST_DEVICE double Exp(double x) {
  const double k = std::rint(x * kLog2E);
  const double r = std::fma(-k, kLn2Low, std::fma(-k, kLn2High, x));
  const auto power = BitCast<double>((static_cast<int64_t>(k) + 1023) << 52);
  return elementary_internal::FactorialSeries<0, 1, 13>(r) * power;
}

// Log returns ln x for a positive, finite, normal x.
SP_HOST_DEVICE double Log(double x) {
  const auto bits = BitCast<int64_t>(x);
  auto exponent = static_cast<double>((bits >> 52) - 1023);
  auto m = BitCast<double>((bits & ((int64_t{1} << 52) - 1)) | int64_t{1023} << 52);
  if (m > 0x1.6a09e667f3bcdp+0) {  // √2
    m *= 0.5;
    exponent += 1;
  }
  const double s = (m - 1) / (m + 1);
  const double z = s * s;
  const double twice = s + s;
  const double log_m = std::fma(twice * z, elementary_internal::OddSeries<3, 21>(z), twice);
  return std::fma(exponent, kLn2High, std::fma(exponent, kLn2Low, log_m));
}

struct SineCosine {
  double sine;
  double cosine;
};

// SinCos returns the sine and cosine of x, for 0 <= x <= 2^20.
SP_HOST_DEVICE SineCosine SinCos(double x) {
  constexpr double kTwoOverPi = 0x1.45f306dc9c883p-1;
  constexpr double kHalfPiLow = 0x1.1a62633145c07p-54;
  const double k = std::rint(x * kTwoOverPi);
  const double r = std::fma(-k, kHalfPiLow, std::fma(-k, kPi / 2, x));
  const double z = -(r * r);
  const double s = r * elementary_internal::FactorialSeries<1, 2, 17>(z);
  const double c = elementary_internal::FactorialSeries<0, 2, 16>(z);
  switch (static_cast<int64_t>(k) & 3) {
    case 0:
      return {s, c};
    case 1:
      return {c, -s};
    case 2:
      return {-s, -c};
    default:
      return {-c, s};
  }
}

}  // namespace spherepow
