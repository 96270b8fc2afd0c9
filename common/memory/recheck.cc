#include "common/memory/recheck.h"

#include <algorithm>
#include <vector>

#include "common/base/status_macros.h"
#include "common/memory/cpu/cpu_walker.h"

namespace spherepow::memory {

absl::Status RecheckProofs(DataSet& data, const Key& data_key, int64_t items,
                           const std::deque<KeyedProof>& proofs, const CancelCheck& enough) {
  // The batches grow, since a GPU needs large ones and a processor would take seconds over one.
  int64_t batch_size = 16;
  for (auto next = proofs.rbegin(); next != proofs.rend();) {
    const std::vector<KeyedProof> batch(next, next + std::min(batch_size, proofs.rend() - next));
    next += std::ssize(batch);
    batch_size = std::min(2 * batch_size, kMostRepeats);
    SP_ASSIGN_OR_RETURN(const std::vector<uint64_t> digests, data.Repeat(batch));
    for (size_t i = 0; i < batch.size(); ++i) {
      const auto& [key, proof] = batch[i];
      if (digests[i] == proof.digest) continue;
      // The error may lie in the repetition, and then the proof itself is sound.
      if (WalkWithoutDataSet(*UsablePaths().front(), data_key, items, key, proof.nonce) !=
          proof.digest) {
        return absl::DataLossError("a walk through its memory gave a false proof");
      }
      if (enough()) return absl::OkStatus();
    }
    if (enough()) break;
  }
  return absl::OkStatus();
}

}  // namespace spherepow::memory
