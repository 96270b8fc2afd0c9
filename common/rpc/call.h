// A Call is a request in progress, whether it goes over gRPC or runs in this process. The code that
// began the call polls it for replies. So one thread can attend to any number of calls, and a
// silent peer does not delay the other calls.
#pragma once

#include <atomic>
#include <functional>
#include <future>
#include <memory>
#include <optional>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "common/base/cancellation.h"
#include "common/base/status_macros.h"

namespace spherepow {

// How often a thread polls its calls and reads the time. The interval is in real time, even if the
// thread reads the time from a simulated clock.
inline constexpr absl::Duration kPollInterval = absl::Milliseconds(10);

// A poll gives the next reply, or the error that has ended the call, or nothing if neither has
// come.
template <typename Reply>
using Polled = std::optional<absl::StatusOr<Reply>>;

// To poll a Call, invoke it as a function. The poll waits up to `wait` for a reply. A streaming
// call buffers only a bounded amount of replies between polls. Destroying the last copy of a call
// cancels it. Only one thread may use a call.
template <typename Reply>
using Call = std::function<Polled<Reply>(absl::Duration wait)>;

// Answered makes a call whose reply is known already.
template <typename Reply>
Call<Reply> Answered(absl::StatusOr<Reply> reply) {
  return [reply = std::move(reply)](absl::Duration) { return reply; };
}

// A StatusCall is a call that tells only whether it has succeeded.
using StatusCall = std::function<std::optional<absl::Status>(absl::Duration wait)>;

template <typename Reply>
StatusCall WithoutReply(Call<Reply> call) {
  return [call = std::move(call)](absl::Duration wait) {
    const Polled<Reply> reply = call(wait);
    return reply ? std::optional(reply->status()) : std::nullopt;
  };
}

// Await waits for the next reply.
template <typename Reply>
absl::StatusOr<Reply> Await(const Call<Reply>& call, const CancelCheck& cancelled = {}) {
  constexpr absl::Duration kCancelCheckInterval = absl::Milliseconds(50);
  while (true) {
    SP_RETURN_IF_ERROR(CheckCancelled(cancelled));
    if (auto reply = call(kCancelCheckInterval)) return *std::move(reply);
  }
}

// A ThreadCall runs blocking work on a new thread, and presents that work as a Call.
template <typename Reply>
class ThreadCall {
 public:
  static Call<Reply> Begin(std::function<absl::StatusOr<Reply>(ThreadCall&)> work) {
    const auto call = std::make_shared<ThreadCall>();
    call->reply_ = std::async(std::launch::async, std::move(work), std::ref(*call));
    return [call](absl::Duration wait) -> Polled<Reply> {
      const std::future_status state = call->reply_.wait_for(absl::ToChronoNanoseconds(wait));
      if (state != std::future_status::ready) return std::nullopt;
      return call->reply_.get();
    };
  }

  ~ThreadCall() { cancelled_ = true; }

  CancelCheck cancelled() const {
    return [this] { return cancelled_.load(); };
  }

 private:
  std::atomic<bool> cancelled_ = false;
  std::shared_future<absl::StatusOr<Reply>> reply_;  // This future's destructor waits for the work.
};

}  // namespace spherepow
