// Any number of gRPC calls in progress on one thread, so that a silent peer costs no more than its
// connection. Callbacks run inside RunOneTick and Drain, and nothing needs a lock.
#pragma once

#include <grpcpp/client_context.h>
#include <grpcpp/completion_queue.h>
#include <grpcpp/support/async_unary_call.h>

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "common/base/text.h"
#include "common/service/grpc_status.h"

namespace spherepow::epoch {

// How long to leave a peer alone after a failed call.
inline constexpr absl::Duration kRetryPause = absl::Milliseconds(250);

// A peer's error, safe to print and to store.
inline std::string DescribeFailure(const absl::Status& status) {
  return absl::StrCat(absl::StatusCodeToString(status.code()), " ", Quoted(status.message()));
}

// Expires when its call has ended.
using CallHandle = std::weak_ptr<grpc::ClientContext>;

inline void Cancel(const CallHandle& call) {
  if (const auto context = call.lock()) context->TryCancel();
}

class CallQueue {
 public:
  using Callback = std::function<void(bool ok)>;

  // Since this was made, on a clock that nobody can set.
  absl::Duration elapsed() const {
    return absl::FromChrono(std::chrono::steady_clock::now() - start_);
  }

  grpc::CompletionQueue* queue() { return &queue_; }

  // For exactly one operation on queue().
  void* Tag(Callback callback) {
    ++pending_;
    return new Callback(std::move(callback));
  }

  // Starts a unary call, such as Call(stub, &Stub::AsyncVerify, request, done).
  template <typename Stub, typename Request, typename Reply>
  CallHandle Call(Stub& stub,
                  std::unique_ptr<grpc::ClientAsyncResponseReader<Reply>> (Stub::*method)(
                      grpc::ClientContext*, const Request&, grpc::CompletionQueue*),
                  const Request& request,
                  std::type_identity_t<std::function<void(absl::StatusOr<Reply>)>> done) {
    struct State {
      grpc::ClientContext context;
      std::unique_ptr<grpc::ClientAsyncResponseReader<Reply>> reader;
      Reply reply;
      grpc::Status status;
    };
    const auto call = std::make_shared<State>();
    call->reader = (stub.*method)(&call->context, request, &queue_);
    call->reader->Finish(&call->reply, &call->status, Tag([call, done = std::move(done)](bool) {
      if (call->status.ok()) {
        done(std::move(call->reply));
      } else {
        done(FromGrpc(call->status));
      }
    }));
    return std::shared_ptr<grpc::ClientContext>(call, &call->context);
  }

  // Runs callbacks for a moment. Work that visits every peer belongs between ticks and never in a
  // callback, where its cost would grow with the square of the fleet.
  void RunOneTick() {
    const absl::Duration end = elapsed() + absl::Milliseconds(20);
    for (absl::Duration left; (left = end - elapsed()) > absl::ZeroDuration();) {
      RunOne(gpr_time_from_nanos(absl::ToInt64Nanoseconds(left), GPR_TIMESPAN));
    }
  }

  // Waits for every call to end, so cancel them first. It must precede destruction.
  void Drain() {
    while (pending_ > 0) RunOne(gpr_inf_future(GPR_CLOCK_MONOTONIC));
    queue_.Shutdown();
    RunOne(gpr_inf_future(GPR_CLOCK_MONOTONIC));
  }

 private:
  void RunOne(gpr_timespec deadline) {
    void* tag = nullptr;
    bool ok = false;
    if (queue_.AsyncNext(&tag, &ok, deadline) != grpc::CompletionQueue::GOT_EVENT) return;
    --pending_;
    (*std::unique_ptr<Callback>(static_cast<Callback*>(tag)))(ok);
  }

  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  grpc::CompletionQueue queue_;
  int64_t pending_ = 0;
};

}  // namespace spherepow::epoch
