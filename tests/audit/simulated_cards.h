// A simulated prover with simulated cards, which can also do the proof of memory. Tests use it to
// run whole audits on a simulated clock.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "audit/memory/window.h"
#include "tests/fleet/simulated_fleet.h"

namespace spherepow::testing {

// By default a card is a healthy H100, with the figures of a real H100.
struct SimulatedCard {
  std::string name = "NVIDIA H100 80GB HBM3";
  std::string engine = "hopper";
  double tops = 1370;
  double bytes = 83.4e9;      // The size that the card declares for its data set.
  double bandwidth = 3140e9;  // How many bytes the card's walks read in a second.
  // If `celsius` is above 0, the card reports a temperature of `celsius` degrees, and a power of 10
  // * `celsius` watts.
  double celsius = 0;
  Obstacle obstacle = Obstacle::kNone;
  bool faulty = false;  // If true, the card does no work, and is reported as out of service.

  // The remaining members make the card cheat.
  bool fakes_proofs = false;  // If true, the card never runs the model.
  double overstates = 1;      // The card reports its bandwidth multiplied by this factor.
  // The card lacks this share of its items, and abandons any walk that needs a missing item.
  double missing_share = 0;
  bool invents_walks = false;
  double held_share = 1;  // The data set's true size, as a share of the declared size.
};

struct CardBehaviour {
  // `forward` says how the prover runs the model to search for proofs. The prover overwrites
  // `forward.rate` and `forward.devices` with the figures of its cards.
  Behaviour forward = {};
  // If true, the walks are really computed, so the data sets and the bandwidth must be tiny. If
  // false, the walks are simulated, and only CheckSimulatedChain can check them.
  bool real_walks = false;
  bool takes_turns = false;       // If true, the cards walk one after another.
  absl::Duration swap_time = {};  // In each link, a card needs this long to load its data set.
  absl::Duration making_time = absl::Seconds(4);
  absl::Duration round_trip = absl::Milliseconds(30);
  // The network connection is cut at the time `cut_from`, measured from the start of the chain of
  // links. The cut lasts for `cut_for`.
  absl::Duration cut_from = absl::InfiniteDuration();
  absl::Duration cut_for = absl::InfiniteDuration();
  bool knows_memory = true;
  // How long the prover takes to answer a request for its status.
  absl::Duration status_delay = {};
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

  // Change replaces the prover's cards and behaviour. Call Change between two windows.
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

// CheckSimulatedChain is the ChainChecker to use when CardBehaviour::real_walks is false.
absl::StatusOr<memory::ChainFinding> CheckSimulatedChain(const memory::Plan& plan,
                                                         const memory::Transcript& transcript,
                                                         const memory::CheckOptions& options);

}  // namespace spherepow::testing
