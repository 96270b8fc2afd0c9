// From an audit's chains to what each card has proven of its memory. The auditor decides by these
// rules and a replay checks by them, so their results are part of the record's format.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "audit/record.h"

namespace spherepow::audit {

struct MemoryFinding {
  bool asked = false;
  bool occupied = false;  // Whether other programs hold too much of the card's memory.
  std::optional<int64_t> declared_bytes = {};  // The data set that it says that it can hold.
  bool sent_false_proof = false;
  bool host_is_fraud = false;  // Whether any of its host's cards sent a false proof of memory.

  // These figures are 0 unless its chain proves memory.
  int64_t bytes = 0;
  int64_t bytes_low = 0;
  double bandwidth = 0;
  double bandwidth_low = 0;

  // The upper end credits the card with the time in which it waited for its prover's other cards.
  double bandwidth_high = std::numeric_limits<double>::infinity();
  double doubt = 1;  // The share of the window that is in doubt.
  bool down = false;
  // A clause without its subject, on why the card proved no memory or was held up. Safe to print.
  std::string problem = "was not asked to prove its memory";
};

// One finding for each of the host's cards. The audit's chains must pass CheckChains.
std::vector<MemoryFinding> JudgeMemory(const Audit& audit, size_t host);

}  // namespace spherepow::audit
