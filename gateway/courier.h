// Posts the store's proofs and verdicts to the chain API until it acknowledges them.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "gateway/context.h"
#include "gateway/lanes.h"

namespace spherepow::gateway {

// It works in every phase and after a stop. A post that has begun is finished even at shutdown,
// because a lost acknowledgement would mean a repeat.
class Courier {
 public:
  explicit Courier(Context& context);

 private:
  absl::StatusOr<std::vector<Task>> ListProofs();
  absl::StatusOr<std::vector<Task>> ListVerdicts();
  absl::Status DeliverProofs(const StoredRound& round);
  absl::Status DeliverVerdict(const std::string& url, const Message& verdict);
  absl::Status Post(const std::string& url, const char* path, std::string body,
                    CallbackCounts& counts);
  absl::Status NoteAcknowledgement(const std::function<absl::Status()>& write);

  Context& context_;
  Lanes proofs_;
  Lanes verdicts_;
};

}  // namespace spherepow::gateway
