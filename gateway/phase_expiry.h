// PhaseExpiry stops a phase that has lasted for longer than --resume-within. The reason is that the
// chain API sends no Init to a node that is already in the wanted phase, even if that node has an
// old round. Without the expiry, a node that missed a stop, as in an outage, would go on with the
// old round instead of the new one.
#pragma once

#include <cstdint>

#include "absl/time/time.h"
#include "gateway/context.h"

namespace spherepow::gateway {

// Only one thread may use a PhaseExpiry.
class PhaseExpiry {
 public:
  // If the store holds a phase that is already too old, the constructor stops that phase. So
  // construct this object before the parts of the gateway that would resume the phase.
  explicit PhaseExpiry(Context& context);

  // Call Poll a few times a second. If --resume-within is 0, a running phase never expires.
  void Poll();

 private:
  void StopIfExpired(const Order& order);

  Context& context_;
  uint64_t serial_;
  // When the phase began, on the context's clock. Setting the time of day does not move that clock.
  absl::Time began_;
};

}  // namespace spherepow::gateway
