// This code adds windows to a burn-in's record, and chooses the few whose proofs are kept.
#pragma once

#include <cstddef>
#include <cstdint>

#include "audit/burn_in/record.h"

namespace spherepow::audit {

// Keeping says how many windows of each host keep their proofs. A fleet of more than 8 hosts keeps
// fewer, to limit the size of its record.
struct Keeping {
  explicit Keeping(size_t hosts) : drawn(hosts <= 8 ? 3 : 1), failing(hosts <= 8 ? 6 : 2) {}

  // This many windows, drawn at random, keep their proofs.
  int64_t drawn;
  // Up to this many more are kept as evidence of a failure. Each is a window in which the host, or
  // one of its cards, failed worse than in any earlier window.
  int64_t failing;
};

// AddWindow adds a signed audit as each host's next window, and updates each host's result. If the
// audit was interrupted, it is added only for the hosts that failed it, and for the hosts that have
// no window yet.
void AddWindow(const Audit& audit, BurnIn& burn_in);

}  // namespace spherepow::audit
