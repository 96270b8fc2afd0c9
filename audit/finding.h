// These rules derive each host's result from an audit's evidence (docs/audit.md). The auditor and a
// replay both apply them, so changing a rule changes the record's format.
#pragma once

#include <cstddef>

#include "audit/card_finding.h"
#include "audit/record.h"

namespace spherepow::audit {

struct JudgedHost {
  Finding finding;
  Result total = Result::kPass;  // The result of the host's total rate alone.
  JudgedCards cards = {};
  // `missing` is the result that the host gets for claimed cards that it did not show. It is `pass`
  // if no card is missing.
  Result missing = Result::kPass;
};

// JudgeHost works out a host's result from its claim and its evidence. It ignores any findings that
// the audit already holds.
JudgedHost JudgeHost(const Audit& audit, size_t host);

// CountsForHost returns whether a card's result counts towards its host's result. The answer is
// usually true. But if the host has more cards than its claim names, an extra card counts only if
// that card failed.
bool CountsForHost(const Host& host, const JudgedCard& card);

// Uptime returns the share of the window in which the host answered.
double Uptime(const Audit& audit, size_t host);

// MostWithDoubtCredited returns the highest average rate, in TOPS, that the host can have had.
// There may be times in which we missed the host's work (fleet/attendance.h). The function assumes
// that the host ran at its claimed rate during those times. A host is slow only if even this figure
// is under Audit::slow_bar.
double MostWithDoubtCredited(const Audit& audit, size_t host, const Finding& finding);

// ComputesOnCpu returns whether all the devices that the host listed are CPUs.
bool ComputesOnCpu(const Host& host);

}  // namespace spherepow::audit
