// PhaseExpiry stops a round whose phase, such as generating, has lasted longer than the option
// --resume-within allows. This helps a gateway that missed the chain API's request to stop, for
// example in an outage. Such a gateway would still be generating when the next round begins. The
// chain API would take that for work on the new round, and so would never send that round's Init.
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
