// The link to the verifier. While a round is in its validating phase, the link gets a verdict on
// each of that round's stored Batches.
#pragma once

#include <vector>

#include "common/api/verifier_api.h"
#include "common/files/proofs_file.h"
#include "gateway/context.h"
#include "gateway/task_queues.h"

namespace spherepow::gateway {

// MakeVerifyRequest asks for every entry of `batch` to be judged. No entry is left out, because
// `batch` is already the chain API's sample. Even repeated entries are kept, because the chain API
// counts each copy towards the participant's weight.
VerifyRequest MakeVerifyRequest(const RoundFile& init, const ProofsFile& batch,
                                std::optional<Rule> rule);

// A batch that could not be verified gets no verdict. It stays in the store, and is tried again.
class VerifierLink {
 public:
  VerifierLink(Context& context, const VerifierApi& verifier);

 private:
  absl::StatusOr<std::vector<Task>> List();
  absl::Status Preload(const Order& order);
  absl::Status Verify(const Order& order, const Message& message);
  bool HasEnded(const Order& order) const;

  Context& context_;
  const VerifierApi& verifier_;
  std::atomic<int64_t> preloaded_ = 0;  // The `started` of the round that was preloaded last.
  // The serial of the Order (store.h) for which List last ran, and the id of the last batch that
  // List returned. Only List uses these two members.
  uint64_t listed_serial_ = 0;
  int64_t last_listed_ = 0;
  TaskQueues queues_;
};

}  // namespace spherepow::gateway
