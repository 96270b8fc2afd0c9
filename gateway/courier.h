// The courier posts the store's proofs and verdicts to the chain API, and repeats each post until
// the chain API acknowledges it.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "gateway/context.h"
#include "gateway/task_queues.h"

namespace spherepow::gateway {

// The courier works in every phase of a round, and after the round has stopped. Even at shutdown,
// the courier finishes any post that it has begun. Otherwise the courier would miss the
// acknowledgement, and send that post again after the restart.
class Courier {
 public:
  explicit Courier(Context& context);

 private:
  absl::StatusOr<std::vector<Task>> ListProofs();
  absl::StatusOr<std::vector<Task>> ListVerdicts();
  absl::Status DeliverProofs(int64_t number);
  absl::Status DeliverVerdict(const Message& verdict);
  absl::Status Post(const std::string& url, const char* path, std::string body,
                    CallbackCounts& counts);
  absl::Status NoteAcknowledgement(const std::function<absl::Status()>& write);

  Context& context_;
  std::map<int64_t, int64_t> last_listed_;  // The id of the last verdict listed, for each round.
  TaskQueues proofs_;
  TaskQueues verdicts_;
};

}  // namespace spherepow::gateway
