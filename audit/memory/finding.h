// These rules work out what each card has proven about its memory, from the chains in an audit. The
// auditor and a replay both apply them, so changing a rule changes the record's format.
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
  bool asked = false;     // Whether the card was asked to prove its memory.
  bool occupied = false;  // Whether other programs hold too much of the card's memory.
  // `declared_bytes` is the size of the data set that the prover says the card can hold.
  std::optional<int64_t> declared_bytes = {};
  bool sent_false_proof = false;
  bool host_is_fraud = false;  // Whether any card of the same host sent a false proof of memory.

  // The next four figures are 0 if the card proved no memory. CardFinding (audit/record.h)
  // describes them.
  int64_t bytes = 0;
  int64_t bytes_low = 0;
  double bandwidth = 0;
  double bandwidth_low = 0;

  // `bandwidth_high` is the upper end of the bandwidth's interval. The time that the card spent
  // waiting for its prover's other cards is not counted as reading time.
  double bandwidth_high = std::numeric_limits<double>::infinity();
  double doubt = 1;  // The share of the window in which we may have missed the card's work.
  bool down = false;
  // `problem` says why the card proved no memory, or was delayed. It is a clause without its
  // subject, and is safe to print.
  std::string problem = "was not asked to prove its memory";
};

// JudgeMemory returns one finding for each of the host's cards. The audit's chains must pass
// CheckChains.
std::vector<MemoryFinding> JudgeMemory(const Audit& audit, size_t host);

}  // namespace spherepow::audit
