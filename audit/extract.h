// An extract is the record of one host, cut out of an audit of several, for that host's provider.
// It names no other machine. The auditor signs every host's extract in advance, so cutting one out
// later needs no key.
#pragma once

#include <cstddef>

#include "absl/status/status.h"
#include "audit/record.h"
#include "fleet/signature.h"

namespace spherepow::audit {

// Signs a judged audit, its evidence and each host's extract.
absl::Status SignWithExtracts(const fleet::SigningKey& key, Audit& audit);

// Returns the host's extract, which is a signed audit of that one host. The audit must pass
// CheckAudit, and have `extracts`.
Audit Extract(const Audit& audit, size_t host);

// Whether an audit or a burn-in is either a whole record with a signature for each host's extract,
// or an extract of one host.
bool ExtractsFit(const auto& record) {
  if (record.cut_from == 0) return record.extracts.size() == record.hosts.size();
  return record.cut_from > 0 && record.hosts.size() == 1 && record.extracts.empty();
}

}  // namespace spherepow::audit
