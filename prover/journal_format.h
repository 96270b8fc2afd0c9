// The journal's tables. Checksums cover every row: one wrong bit in a proof would convict its
// owner.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "common/store/database.h"
#include "prover/journal.h"

namespace spherepow::journal_format {

inline constexpr StoredFormat kFormat = {"journal", kJournalFile, /*"SPOW"*/ 0x53504f57, 1};

// Those that write need a transaction around them.
absl::Status CreateTables(Database& database);
absl::Status WriteRound(Database& database, const RoundRecord& record);
absl::Status DeleteRound(Database& database, const RoundRecord& record);
// `proofs` are the last of the record's.
absl::Status AppendProofs(Database& database, const RoundRecord& record,
                          std::span<const Proof> proofs);

// Checks every row of the file. The rounds come in the order of `started`.
absl::StatusOr<std::vector<RoundRecord>> ReadAndCheck(Database& database);
absl::StatusOr<std::vector<Proof>> ReadProofs(Database& database, const RoundRecord& record,
                                              int64_t position, int64_t count);

}  // namespace spherepow::journal_format
