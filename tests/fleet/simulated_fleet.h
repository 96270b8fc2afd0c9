// Provers and a verifier that take no thread and no real time, for a window on a simulated clock.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "fleet/fleet.h"
#include "fleet/timing.h"
#include "tests/support/simulated_clock.h"

namespace spherepow::testing {

// How a prover behaves. Its times count from the start of the round that it has.
struct Behaviour {
  double rate = 1000;  // Nonces a second. It is fair to each, by the law of distances.
  absl::Duration load_time = {};
  absl::Duration handover = {};  // Its devices show an earlier round's nonces for so long.
  absl::Duration message_interval = absl::Milliseconds(250);
  int64_t message_size = 4096;       // In proofs, at the most.
  absl::Duration stop_delay = {};    // It searches on for so long after a stop.
  absl::Duration message_cost = {};  // What reading one of its messages takes the reader.
  double fake_share = 0;             // Of its proofs.
  // In the round after a warm-up, if there is one. It does no work meanwhile, and its calls fail.
  absl::Duration down_from = absl::InfiniteDuration();
  absl::Duration down_until = absl::InfiniteDuration();
  bool freezes = false;  // They then hang instead.
  // Its link carries nothing for this time, though it works on. Its calls hang, or else fail.
  absl::Duration cut_from = absl::InfiniteDuration();
  absl::Duration cut_until = absl::InfiniteDuration();
  bool cut_breaks = false;
  absl::Duration batch = {};         // It finishes its nonces so often. An outage loses a batch.
  bool drops_batch = false;          // Whether a stop drops the batch in hand, or else finishes it.
  absl::Duration stream_delay = {};  // A stream's first message takes so long.
  // It says FINISHED as soon as this holds.
  std::function<bool(int64_t proofs, double pass_rate, double seconds)> quits = {};
  std::vector<DeviceStatus> devices = std::vector<DeviceStatus>(1);
  std::vector<std::string> unusable_gpus = {};
  std::string hostname = {};
};

class SimulatedProver final : public ProverApi {
 public:
  SimulatedProver(Behaviour behaviour, SimulatedClock& clock)
      : behaviour(std::move(behaviour)), clock_(clock) {}

  Call<RoundStatus> BeginStart(const StartRequest& request) override;
  Call<std::optional<RoundStatus>> BeginStop(const std::string& round_id) override;
  Call<ProverStatus> BeginGetStatus(const std::string& round_id) override;
  Call<StreamReply> BeginStream(const StreamRequest& request) override;
  void Reconnect() override { ++reconnections; }

  int reconnections = 0;
  Behaviour behaviour;
  std::string id;
  std::vector<StartRequest> starts;
  std::vector<Proof> found;  // In its last round.
  RoundStatus status;

 private:
  absl::StatusOr<RoundStatus> Start(const StartRequest& request);
  absl::StatusOr<std::optional<RoundStatus>> Stop();
  absl::StatusOr<ProverStatus> GetStatus();
  // A call that gets what `reply` gives, unless the prover is down.
  template <typename Reply>
  Call<Reply> Answer(std::function<std::optional<absl::StatusOr<Reply>>()> reply);
  bool IsNowBetween(absl::Duration from, absl::Duration until) const;
  double SecondsWorkedBy(absl::Time time) const;
  int64_t NoncesBy(absl::Time time) const;
  void StopAt(absl::Time time);
  void WorkUntilNow();

  SimulatedClock& clock_;
  absl::Time started_ = absl::InfiniteFuture();
  double pass_rate_ = 0;
  absl::Time loaded_;
  absl::Time expiry_ = absl::InfiniteFuture();
  double last_second_ = 0;  // The seconds of work after which it stops.
};

struct SimulatedFleet {
  SimulatedFleet();

  // Adds a participant with so many equal provers, and returns the first.
  SimulatedProver& Join(const std::string& name, const Behaviour& behaviour, int provers = 1);

  // Holds up the window's thread once, for `length`, when the window has been open for `at`.
  void Delay(fleet::Timing& timing, absl::Duration at, absl::Duration length);

  SimulatedClock clock;
  fleet::Fleet fleet;
  int addresses = 0;
};

// What the fleet's verifier says.
Verdict SimulatedVerdict(const VerifyRequest& request);

}  // namespace spherepow::testing
