// One prover's part in a window.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "common/api/follower.h"
#include "fleet/attendance.h"
#include "fleet/fleet.h"
#include "fleet/proof_filter.h"
#include "fleet/schedule.h"

namespace spherepow::fleet {

// Faults has the reason why each faulty device is out of service, by the index of the device.
using Faults = std::map<size_t, std::string>;

// An Assignment holds what a prover is asked to do, and what it then did. Times are measured from
// the moment when the window opened.
struct Assignment {
  Link* link = nullptr;
  // `participant` is the index of the prover's participant. Every participant has at least one
  // assignment.
  size_t participant = 0;
  Round round = {};
  ProofFilter filter = {};
  bool recheck = false;  // Whether the prover is to compute each proof twice before it sends it.

  std::optional<absl::Duration> accepted = {};  // When the prover accepted the round.
  // `finished` is when the prover said that it had checked all the nonces that it was given.
  std::optional<absl::Duration> finished = {};
  absl::Duration last_proof = {};  // When the last proof that counts arrived.
  absl::Duration down = {};        // How long the prover was down during the window.
  // `doubt` is how long we may have missed the prover's work (attendance.h).
  absl::Duration doubt = {};
  bool displaced = false;  // Whether another client stopped or replaced the prover's round.
  // `mistaken` is true if we ourselves stopped or replaced the prover's round, by mistake. That
  // happens when two listed addresses lead to the same prover.
  bool mistaken = false;
  std::string problem = {};  // Why the prover may not have delivered everything. Safe to print.
  ProverStatus said = {};    // The last status that the prover gave while the window was open.
  // `faults` has each device that the prover ever reported as out of service, with the reason.
  Faults faults = {};
};

// ProofsInHand estimates how many proofs a device loses when it is stopped in the middle of a
// batch. The estimate uses the batch size that the prover reports for that device.
int64_t ProofsInHand(const Assignment& assignment, size_t device);

// A Session fills in one assignment from what the prover sends. The Session does not trust the
// prover.
class Session {
 public:
  Session(Assignment& assignment, const Schedule& schedule, const Timing& timing);

  // Advance handles at most one message of the prover's stream, and returns whether one came.
  bool Advance();

  // Close makes later calls of Advance stop the round and collect its last proofs.
  void Close() { closed_ = true; }

  // IsAwaited returns whether the window is still waiting for this prover. Before Close, the window
  // waits while the prover searches. After Close, the window waits for the prover to stop.
  bool IsAwaited() const;
  bool is_down() const { return attendance_.down_since().has_value(); }

  // Conclude completes the assignment. Call it once, when the window is over.
  void Conclude();

 private:
  bool HasCount() const { return assignment_.filter.split.limit.has_value(); }
  bool SaysFinished() const;
  absl::Status Receive(const ProofUpdate& update);
  void AskForStatus();
  void TrackOutage();
  std::string Problem() const;

  Assignment& assignment_;
  const Schedule& schedule_;
  const absl::Duration patience_;
  RoundFollower follower_;
  Attendance attendance_;
  bool received_ = false;
  bool closed_ = false;
  bool backlog_ = false;  // Whether the prover's last message said that it had more to send.
  Call<ProverStatus> question_;
  absl::Duration asked_at_;
  std::string outage_cause_;  // The cause of the first outage.
};

// DescribeFailure turns an error from a prover or a verifier into text that is safe to print and to
// store.
std::string DescribeFailure(const absl::Status& status);

}  // namespace spherepow::fleet
