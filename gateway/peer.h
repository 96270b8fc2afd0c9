// A Peer pings the prover or the verifier, even between rounds. So a wrong address or certificate
// is noticed before it costs an epoch.
#pragma once

#include <atomic>
#include <functional>
#include <optional>

#include "common/base/clock.h"
#include "common/rpc/call.h"

namespace spherepow::gateway {

class Peer {
 public:
  // `begin_ping` begins one ping. A ping must succeed only if it reaches the right service and that
  // service accepts the gateway as a client.
  Peer(const char* name, const Clock& clock, std::function<StatusCall()> begin_ping)
      : name_(name), clock_(clock), begin_ping_(std::move(begin_ping)) {}

  // Poll pings the service once a second, or on every call while the service is down. Poll returns
  // true if the service has just come up. Poll never waits. It logs each change in the service's
  // state. Only one thread may call Poll.
  bool Poll();

  // Any thread may call these two functions.
  const char* name() const { return name_; }
  bool up() const { return up_; }

 private:
  const char* const name_;
  const Clock& clock_;
  const std::function<StatusCall()> begin_ping_;
  StatusCall ping_;
  absl::Time ping_time_ = absl::InfinitePast();
  std::optional<absl::StatusCode> last_code_;
  std::atomic<bool> up_ = false;
};

}  // namespace spherepow::gateway
