// An extract is the record of one host, cut out of an audit of several hosts. The extract names no
// other machine, so it can be handed to that host's provider. The auditor signs every host's
// extract in advance, so cutting one out later needs no key.
#pragma once

#include <cstddef>

#include "absl/status/status.h"
#include "audit/record.h"
#include "fleet/signature.h"

namespace spherepow::audit {

// SignWithExtracts signs an audit whose results have been filled in. It also signs the audit's
// evidence, and each host's extract.
absl::Status SignWithExtracts(const fleet::SigningKey& key, Audit& audit);

// Extract returns the host's extract, which is a signed audit of that one host. `audit` must pass
// CheckAudit, and its `extracts` must not be empty.
Audit Extract(const Audit& audit, size_t host);

// ExtractsFit checks the member `extracts` of an audit or a burn-in, which holds the signatures of
// the hosts' extracts. In a whole record, `extracts` must have one element for each host. A record
// that is itself an extract must have exactly one host, and its `extracts` must be empty.
bool ExtractsFit(const auto& record) {
  if (record.cut_from == 0) return record.extracts.size() == record.hosts.size();
  return record.cut_from > 0 && record.hosts.size() == 1 && record.extracts.empty();
}

}  // namespace spherepow::audit
