// The inference node is the server behind the gateway that runs AI inference and training.
#pragma once

#include <atomic>
#include <string>

#include "absl/status/statusor.h"
#include "common/base/mutex.h"
#include "common/http/http.h"
#include "gateway/context.h"

namespace spherepow::gateway {

inline constexpr char kApiRoot[] = "/api/v1";
inline constexpr char kStopped[] = "STOPPED";

// An InferenceNode is thread-safe.
class InferenceNode {
 public:
  InferenceNode(Context& context, Url base) : context_(context), base_(std::move(base)) {}

  // State returns the node's state: INFERENCE, TRAIN or STOPPED. If the node does not answer, State
  // returns the last known state. After a call of Stop, the last known state is STOPPED. State
  // never fails, because the chain API starts no round unless it gets a state.
  std::string State();

  absl::StatusOr<HttpResponse> Stop();

  // Pass forwards a request to the node. Pass uses the same timeout as the chain API does.
  absl::StatusOr<HttpResponse> Pass(HttpRequest request);

 private:
  absl::StatusOr<std::string> AskState();
  absl::StatusOr<HttpResponse> Send(HttpRequest request, absl::Duration timeout);

  Context& context_;
  const Url base_;
  // True if the node did not answer the last request for its state.
  std::atomic<bool> silent_ = false;
  std::atomic<int> passing_ = 0;  // How many calls of Pass are in progress.
  Mutex mutex_;
  std::string state_ ABSL_GUARDED_BY(mutex_) = kStopped;
};

}  // namespace spherepow::gateway
