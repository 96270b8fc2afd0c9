// Adds windows to a burn-in's record, and chooses the few whose proofs are kept.
#pragma once

#include <cstddef>
#include <cstdint>

#include "audit/burn_in/record.h"

namespace spherepow::audit {

// How many windows of one host keep their proofs. A large fleet keeps fewer, to bound its record.
struct Keeping {
  explicit Keeping(size_t hosts) : drawn(hosts <= 8 ? 3 : 1), failing(hosts <= 8 ? 6 : 2) {}

  int64_t drawn;    // The windows that are drawn at random.
  int64_t failing;  // The windows that first gave the host, or one of its cards, a worse result.
};

// Adds a signed audit as each host's next window, and brings each host's result up to date.
void AddWindow(const Audit& audit, BurnIn& burn_in);

}  // namespace spherepow::audit
