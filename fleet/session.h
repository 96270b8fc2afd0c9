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

// What a prover is asked for, and what came of it. Times count from the window's opening.
struct Assignment {
  Link* link = nullptr;
  size_t participant = 0;  // Participants count from 0, and each has an assignment.
  Round round = {};
  ProofFilter filter = {};
  bool recheck = false;  // Whether the prover is to compute each proof twice before it sends it.

  std::optional<absl::Duration> accepted = {};  // When the prover took the round.
  std::optional<absl::Duration> finished = {};  // When it said that it had checked its count.
  absl::Duration last_proof = {};               // When its last proof that counts arrived.
  absl::Duration down = {};                     // How much of the window it was down for.
  absl::Duration doubt = {};                    // How much of it is in doubt (attendance.h).
  bool displaced = false;    // Whether another client stopped or replaced its round.
  bool mistaken = false;     // Whether that client was this run, through another address.
  std::string problem = {};  // Why the prover may not have delivered everything. Safe to print.
  ProverStatus said = {};    // What it last said of itself while the window was open.
  std::map<size_t, std::string> faults =
      {};  // Each device that it ever called out of service, and why.
};

// A stop can make a device drop the batch that it has in hand. This returns the proofs that such a
// batch would have given, going by the size that the prover reports for that device.
int64_t ProofsInHand(const Assignment& assignment, size_t device);

// Fills in one assignment from what its prover sends. A session trusts nothing that it is told.
class Session {
 public:
  Session(Assignment& assignment, const Schedule& schedule, const Timing& timing);

  // Takes at most one message of the stream, and returns whether one came.
  bool Advance();

  // From now on the session stops the round, and takes its last proofs.
  void Close() { closed_ = true; }

  // Whether the window waits for this prover: first for its search, and then for its stop.
  bool IsAwaited() const;
  bool is_down() const { return attendance_.down_since().has_value(); }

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

// A peer's error, safe to print and to store.
std::string DescribeFailure(const absl::Status& status);

}  // namespace spherepow::fleet
