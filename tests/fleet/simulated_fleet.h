// These classes simulate provers and a verifier on a SimulatedClock, without threads or real time.
// A prover tries numbered inputs (nonces) in batches, and streams the few that pass (proofs). The
// verifier checks those proofs.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "fleet/fleet.h"
#include "fleet/timing.h"
#include "tests/support/simulated_clock.h"

namespace spherepow::testing {

// A Behaviour describes one simulated prover. Its points in time, such as `down_from`, are measured
// from the start of the prover's current round.
struct Behaviour {
  // The prover tries this many nonces a second. Each nonce has the same chance to pass as in a real
  // round.
  double rate = 1000;
  absl::Duration load_time = {};
  // For this long after a round starts, each device's status still shows the previous round's count
  // of checked nonces.
  absl::Duration handover = {};
  absl::Duration message_interval = absl::Milliseconds(250);
  int64_t message_size = 4096;       // A message has at most this many proofs.
  absl::Duration stop_delay = {};    // The search goes on for this long after a stop.
  absl::Duration message_cost = {};  // Reading one message advances the clock by this much.
  double fake_share = 0;             // This share of the proofs is false.
  // The prover is down from `down_from` to `down_until`. During that time it does no work, and
  // calls to it fail. These times do not apply to a warm-up round.
  absl::Duration down_from = absl::InfiniteDuration();
  absl::Duration down_until = absl::InfiniteDuration();
  bool freezes = false;  // If true, the calls hang instead of failing while the prover is down.
  // The network is cut from `cut_from` to `cut_until`, but the prover keeps working. Calls to the
  // prover hang during that time, or fail if `cut_breaks` is true.
  absl::Duration cut_from = absl::InfiniteDuration();
  absl::Duration cut_until = absl::InfiniteDuration();
  bool cut_breaks = false;
  // One batch takes this long. A prover that goes down loses its current batch, unless `freezes` is
  // true.
  absl::Duration batch = {};
  bool drops_batch = false;  // If true, a stop drops the current batch instead of finishing it.
  absl::Duration stream_delay = {};  // A stream's first message is delayed by this much.
  // If `quits` is set, the prover reports the round as finished as soon as `quits` returns true.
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
  std::vector<Proof> found;  // These are the proofs of the latest round.
  RoundStatus status;

 private:
  absl::StatusOr<RoundStatus> Start(const StartRequest& request);
  absl::StatusOr<std::optional<RoundStatus>> Stop();
  absl::StatusOr<ProverStatus> GetStatus();
  // Answer returns a call that gets its answer from `reply`. The call hangs or fails instead while
  // the prover is down or the network is cut.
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
  double last_second_ = 0;  // The prover stops after this many seconds of work.
};

struct SimulatedFleet {
  SimulatedFleet();

  // Join adds a participant that has `provers` identical provers, and returns the first of them.
  SimulatedProver& Join(const std::string& name, const Behaviour& behaviour, int provers = 1);

  // Delay simulates one stall in the thread that collects the proofs. The stall begins when the
  // window's search has run for the time `at`, and lasts for `length`.
  void Delay(fleet::Timing& timing, absl::Duration at, absl::Duration length);

  SimulatedClock clock;
  fleet::Fleet fleet;
  int addresses = 0;
};

// SimulatedVerdict returns the verdict that the simulated verifier gives for `request`.
Verdict SimulatedVerdict(const VerifyRequest& request);

}  // namespace spherepow::testing
