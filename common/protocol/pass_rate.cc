#include "common/protocol/pass_rate.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace spherepow {

// The cap of angle θ covers ∫₀^θ sinⁿ over ∫₀^π sinⁿ of the sphere, with n = vocab_size − 2.
// Integration by parts takes both from n − 2 to n.
double ExpectedPassRate(int64_t vocab_size, double r_target) {
  const double cosine = std::clamp(1 - r_target * r_target / 2, -1.0, 1.0);
  const double sine_squared = (1 - cosine) * (1 + cosine);
  const bool odd = vocab_size % 2 != 0;
  double share = odd ? (1 - cosine) / 2 : std::acos(cosine) / std::numbers::pi;
  double whole = odd ? 2 : std::numbers::pi;
  double power = odd ? sine_squared : std::sqrt(sine_squared);  // sinⁿ⁻¹ θ.
  for (int64_t n = odd ? 3 : 2; n <= vocab_size - 2; n += 2) {
    whole *= static_cast<double>(n - 1) / static_cast<double>(n);
    share -= power * cosine / (static_cast<double>(n) * whole);
    power *= sine_squared;
  }
  return std::clamp(share, 0.0, 1.0);
}

}  // namespace spherepow
