// The link to the prover. It keeps the prover doing what the chain API last asked for, and copies
// the prover's proofs into the store.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <thread>

#include "common/api/follower.h"
#include "common/api/prover_pin.h"
#include "gateway/context.h"

namespace spherepow::gateway {

// This timeout is longer than a prover takes, by default, to give up on a hung device.
inline constexpr absl::Duration kProverTimeout = absl::Seconds(90);

// DeliveryThreshold returns the distance under which proofs are delivered: r_target, less a margin.
// The margin protects against validators whose arithmetic differs from ours. A `sealed` round needs
// no margin, as it can have no such validators. Neither does an r_target of 2, as no validator
// finds a distance above 2.
double DeliveryThreshold(const Round& round, std::optional<double> margin);

// The link makes all its calls from a thread of its own. Every step can be repeated, so that either
// side may restart.
class ProverLink {
 public:
  ProverLink(Context& context, ProverApi& prover);
  // The context must be shutting down when the link is destroyed. The prover goes on searching.
  ~ProverLink();

  // StopProver stops the prover's round. Call it after Store::Stop. It returns when the prover's
  // devices are free, or the prover cannot be reached. If nothing has failed, the store then has
  // all the prover's proofs. It also stops a round that the store does not know, as happens after
  // the store was lost.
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
  std::map<int64_t, ProverPin> pins_;  // There is a pin for each round that is being collected.
  int64_t failures_ = 0;
  absl::Status problem_;
  bool paused_ = false;
  std::thread thread_;
};

}  // namespace spherepow::gateway
