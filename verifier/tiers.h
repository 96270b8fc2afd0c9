// Tiers keep small requests from waiting behind large ones. A device cannot interrupt a batch, and
// with a very large shape even one nonce can take hours. So work is sorted into tiers by the cost
// of its batches, and a device serves all tiers at once. A request waits only for batches of its
// own tier.
#pragma once

#include <algorithm>
#include <array>

#include "common/device/work_estimate.h"

namespace spherepow {

// kTierLimits[i] is the most multiplications that a batch of tier i may need. The last tier has no
// limit. The shape `mainnet` is in tier 2.
inline constexpr std::array kTierLimits = {2e10, 1e12, 1e13};
inline constexpr int kTiers = kTierLimits.size() + 1;

// A shape's tier runs from 0, for the smallest shapes, to kTiers − 1.
inline int TierOf(const Shape& shape) {
  // `nonces` estimates the size of the smallest batch. Each nonce adds seq_len rows to a batch's
  // matrices, and an engine batches enough nonces to get a few hundred rows.
  const double nonces = std::max(1.0, 256.0 / static_cast<double>(shape.seq_len));
  return static_cast<int>(std::ranges::lower_bound(kTierLimits, nonces * NonceWork(shape)) -
                          kTierLimits.begin());
}

// A TierRange holds the tiers that one thread serves. That is usually one tier, and several only if
// the system could not start enough threads.
struct TierRange {
  int first = 0;
  int last = kTiers - 1;

  bool Contains(int tier) const { return tier >= first && tier <= last; }
};

}  // namespace spherepow
