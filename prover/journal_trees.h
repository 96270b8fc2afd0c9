// JournalTrees builds Merkle trees over the proofs that a prover has saved for a round
// (docs/protocol.md §12). It serves the calls CommitProofs and OpenProofs, whose errors are listed
// in prover.proto.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "common/api/prover_api.h"
#include "common/base/mutex.h"
#include "common/protocol/proof_tree.h"

namespace spherepow {

// The trees are not stored. A round's list of proofs only grows, so a tree of n proofs can always
// be built again from the first n proofs of that list. JournalTrees is thread-safe.
class JournalTrees {
 public:
  // `prover` must outlive this object.
  explicit JournalTrees(ProverApi& prover) : prover_(prover) {}

  // Commit builds a tree over the proofs that the round has so far, and returns the root and the
  // count.
  absl::StatusOr<TreeHead> Commit(const std::string& round_id, const CancelCheck& cancelled);
  // Open returns the sample of proofs that `seed` selects from the tree whose root and count are
  // `head`. Each proof comes with the hashes that connect it to the root.
  absl::StatusOr<std::vector<Opening>> Open(const std::string& round_id, const TreeHead& head,
                                            const std::string& seed, int64_t sample_size,
                                            const CancelCheck& cancelled);

 private:
  ProverApi& prover_;
  Mutex one_at_a_time_;  // Calls take turns, because each may hold 100 MB of proofs.
};

}  // namespace spherepow
