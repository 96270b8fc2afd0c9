// A client's side of one gRPC call.
#pragma once

#include <grpcpp/client_context.h>

#include <functional>
#include <thread>

#include "absl/time/clock.h"
#include "common/base/wakeup.h"

namespace spherepow {

// Ends the call after `timeout`, or when `cancelled`, which a thread of its own polls, says so.
class Call {
 public:
  explicit Call(absl::Duration timeout, const std::function<bool()>& cancelled = {}) {
    context_.set_deadline(absl::ToChronoTime(absl::Now() + timeout));
    if (!cancelled) return;
    watcher_ = std::thread([this, cancelled] {
      while (ended_.count() == 0) {
        if (cancelled()) return context_.TryCancel();
        ended_.Wait(0, absl::Milliseconds(20));
      }
    });
  }

  ~Call() {
    ended_.Notify();
    if (watcher_.joinable()) watcher_.join();
  }

  grpc::ClientContext* context() { return &context_; }

 private:
  grpc::ClientContext context_;
  Wakeup ended_;
  std::thread watcher_;
};

}  // namespace spherepow
