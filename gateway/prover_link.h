// The link to the prover. The link keeps the prover doing what the chain API last asked for, and
// copies the prover's proofs into the store.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <thread>

#include "common/api/follower.h"
#include "common/api/prover_pin.h"
#include "gateway/context.h"

namespace spherepow::gateway {

// The timeout for calls to the prover. If a device hangs, a prover with default settings gives up
// on that device before this timeout passes.
inline constexpr absl::Duration kProverTimeout = absl::Seconds(90);

// DeliveryThreshold returns the distance under which proofs are delivered: r_target, less a margin.
// The margin protects against validators whose arithmetic differs from ours. A `sealed` round has
// no such validators, so it needs no margin. A round whose r_target is 2 needs no margin either,
// because no validator finds a distance above 2.
double DeliveryThreshold(const Round& round, std::optional<double> margin);

// The link makes all its calls from a thread of its own. Each step that the link takes is safe to
// repeat, so the gateway or the prover may restart at any time.
class ProverLink {
 public:
  ProverLink(Context& context, ProverApi& prover);
  // The context must be shutting down when the link is destroyed. The prover goes on searching.
  ~ProverLink();

  // StopProver stops the prover's round. Call StopProver after Store::Stop. StopProver returns once
  // the prover's devices are free, or the prover turns out to be unreachable. If nothing has
  // failed, the store then has all the prover's proofs. StopProver stops the round even if the
  // store does not know that round, as when the store's file was lost.
  void StopProver();

 private:
  void Run();
  absl::Status CarryOut(const Order& order, uint64_t stops, const CancelCheck& superseded);
  absl::Status Close(const StoredRound& round);
  absl::Status StopAnyRound(const Order& order);
  absl::Status RunRound(const StoredRound& round, const CancelCheck& cancelled);
  absl::Status Follow(RoundFollower& follower, const CancelCheck& over);
  RoundFollower MakeFollower(const StoredRound& round, const std::string& prover_round);
  absl::Status Receive(int64_t number, const ProofUpdate& update);

  Context& context_;
  ProverApi& prover_;
  // The calls of StopProver so far, and how many of them the link's thread has dealt with.
  std::atomic<uint64_t> stops_asked_ = 0;
  std::atomic<uint64_t> stops_answered_ = 0;
  std::atomic<bool> closing_ = false;  // The destructor sets this. Until then, StopProver works.
  // Only the link's thread uses the members below.

  // For each round whose proofs are being collected, a pin remembers which prover runs that round.
  std::map<int64_t, ProverPin> pins_;
  int64_t failures_ = 0;
  absl::Status problem_;
  bool paused_ = false;
  std::thread thread_;
};

}  // namespace spherepow::gateway
