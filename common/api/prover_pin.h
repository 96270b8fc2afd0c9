// One host name may lead to several provers, but only one of them has the client's round. A
// ProverPin remembers that prover, so that the client does not switch to another by accident.
#pragma once

#include <optional>
#include <string>

#include "common/api/prover_api.h"
#include "common/base/clock.h"

namespace spherepow {

// If a different prover answers, the client waits this long for the remembered prover to return.
inline constexpr absl::Duration kOwnProverPatience = absl::Seconds(30);

// Only one thread may use a ProverPin.
class ProverPin {
 public:
  explicit ProverPin(const Clock& clock) : clock_(clock) {}

  // Admit returns OK if the client may use the prover that sent the status `found`. The first
  // prover is accepted and remembered. After that, the result depends on who answers:
  // - The remembered prover is accepted.
  // - A new prover at the same address has replaced the old one, and is accepted at once.
  // - A new prover at another address is refused with Unavailable. The refusals last until the
  //   remembered prover has been missing for kOwnProverPatience.
  absl::Status Admit(const ProverStatus& found);

 private:
  const Clock& clock_;
  std::string id_;
  std::string address_;
  std::optional<absl::Time> missing_since_;
};

}  // namespace spherepow
