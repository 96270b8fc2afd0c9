// A prover with cards and their memory, for whole audits on a simulated clock.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "audit/memory/window.h"
#include "tests/fleet/simulated_fleet.h"

namespace spherepow::testing {

// By default a card is a sound H100, with the figures that a real one has.
struct SimulatedCard {
  std::string name = "NVIDIA H100 80GB HBM3";
  std::string engine = "hopper";
  double tops = 1370;
  double bytes = 83.4e9;      // The data set that it declares.
  double bandwidth = 3140e9;  // What its walks read in a second.
  double celsius = 0;  // If this is above 0, the card reports it, and a power of ten times that.
  Obstacle obstacle = Obstacle::kNone;
  bool faulty = false;  // Its prover calls it out of service, and it does nothing.

  // These are its cheats.
  bool fakes_proofs = false;  // It does not run the forward pass at all.
  double overstates = 1;      // It reports so many times its bandwidth.
  double missing_share =
      0;  // It lacks this share of its items, and abandons a walk that meets one.
  bool invents_walks = false;
  double held_share = 1;  // It walks a data set of this share of the declared size.
};

struct CardBehaviour {
  Behaviour forward = {};  // Its rate and its devices are set from the cards.
  // Its walks are real, which needs tiny data sets and a small bandwidth. Otherwise only
  // CheckSimulatedChain can check them.
  bool real_walks = false;
  bool takes_turns = false;       // Its cards walk one after another.
  absl::Duration swap_time = {};  // Each then takes so long to bring its data set in.
  absl::Duration making_time = absl::Seconds(4);
  absl::Duration round_trip = absl::Milliseconds(30);
  // From so long after the chain's start its link carries nothing, and for how long.
  absl::Duration cut_from = absl::InfiniteDuration();
  absl::Duration cut_for = absl::InfiniteDuration();
  bool knows_memory = true;
  absl::Duration status_delay = {};  // How long a question about its status takes.
};

class ProverWithCards final : public ProverApi {
 public:
  ProverWithCards(std::vector<SimulatedCard> cards, CardBehaviour behaviour, SimulatedClock& clock);

  Call<RoundStatus> BeginStart(const StartRequest& request) override {
    return forward_.BeginStart(request);
  }
  Call<std::optional<RoundStatus>> BeginStop(const std::string& id) override {
    return forward_.BeginStop(id);
  }
  Call<ProverStatus> BeginGetStatus(const std::string& id) override;
  Call<StreamReply> BeginStream(const StreamRequest& request) override;
  Call<HoldReply> BeginHoldMemory(const HoldRequest& request) override;
  Call<WalkReply> BeginWalkMemory(const WalkRequest& request) override;

  // Gives it other cards and another behaviour. Call it between two windows.
  void Change(std::vector<SimulatedCard> cards, CardBehaviour behaviour = {});
  const std::vector<StartRequest>& starts() const { return forward_.starts; }

  absl::Time ready_time = absl::InfiniteFuture();  // When its data sets were made.
  absl::Time seed_time = absl::InfiniteFuture();   // When it learned its chain's seed.

 private:
  void Attribute(ProofUpdate& update) const;

  std::vector<SimulatedCard> cards_;
  CardBehaviour behaviour_;
  SimulatedClock& clock_;
  SimulatedProver forward_;
  Digest data_seed_ = {};
};

// A ChainChecker for walks that are not real.
absl::StatusOr<memory::ChainFinding> CheckSimulatedChain(const memory::Plan& plan,
                                                         const memory::Transcript& transcript,
                                                         const memory::CheckOptions& options);

}  // namespace spherepow::testing
