// A RoundFollower follows one round on one prover. It starts the round, passes the round's proofs
// to a callback, and stops the round. It carries on if the prover restarts or the connection is
// lost.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "common/api/prover_api.h"
#include "common/base/clock.h"

namespace spherepow {

// How long to wait after a failed call before calling that peer again.
inline constexpr absl::Duration kRetryPause = absl::Milliseconds(200);

// A ProverCheck returns OK if the prover that answered is the intended one. `found` is the status
// that the prover sent. Its prover_id is empty if the prover gives no id.
using ProverCheck = std::function<absl::Status(const ProverStatus& found)>;

// A follower has no thread, and does no I/O of its own. The caller must keep calling Advance, which
// sends requests to the prover and handles the replies. The follower retries after a failure, with
// no time limit, so the caller must decide when to give up. The one failure that it does not retry
// is InvalidArgument, by which the prover refuses the request. Destroying a follower cancels its
// calls, and leaves the round as it is. Only one thread may use a follower.
class RoundFollower {
 public:
  // A Position says how far an earlier follower of the round had got.
  struct Position {
    std::string round_id = {};
    int64_t cursor = 0;
  };

  // `sink` gets each message of the prover's stream of proofs. Whenever the prover accepts a
  // request to start the round, `sink` also gets an update without proofs. A proof can reach the
  // sink twice. That happens if the prover has lost its journal, or if the sink returned an error
  // the first time.
  //
  // If `admit` is set, the follower checks that it has reached the right prover, both at the start
  // and after every failure. It fetches the prover's status and passes that status to `admit`. The
  // follower makes no other call until `admit` returns OK.
  RoundFollower(ProverApi& prover, StartRequest request, ProofSink sink, const Clock& clock,
                Position position, ProverCheck admit = {});

  // Advance does the follower's next steps. It handles at most one message of the stream, and
  // blocks for at most `wait` until that message arrives. `wait` is measured in real time, and not
  // on the follower's clock.
  void Advance(absl::Duration wait = absl::ZeroDuration());

  // After Close, the follower no longer tries to start the round. Later calls of Advance stop the
  // round and collect its last proofs.
  void Close() { closed_ = true; }

  // True while a request to start the round awaits its reply. If the follower is destroyed now, the
  // prover may still start the round.
  bool starting() const { return start_ != nullptr; }
  // True once the round has ended, and the sink has all its proofs.
  bool drained() const { return drained_; }
  // True if the round was drained before Close was called. That happens when the round finishes or
  // fails, or when another client stops it.
  bool ended_by_itself() const { return ended_by_itself_; }
  // True once the round is drained, or the prover has refused the request.
  bool ended() const { return drained_ || refused_; }
  // True once the follower is closed, and has nothing left to do.
  bool done() const;

  // The last failure. The status becomes OK when the prover answers again.
  const absl::Status& problem() const { return problem_; }
  // The time when the stream of proofs stopped working, or nothing while the stream works. Until
  // the stream has worked once, the result is the time when the follower was made.
  std::optional<absl::Time> down_since() const { return down_since_; }
  // The round's status, as the prover last reported it.
  const RoundStatus& status() const { return status_; }
  // The request that starts the round. If the request sets `own_node`, the prover uses its own
  // node_id and node_count. The follower writes those two numbers into the request once the round
  // has started.
  const StartRequest& request() const { return request_; }

 private:
  void BeginCalls();
  void OnIdentity(const absl::StatusOr<ProverStatus>& reply);
  void OnStart(const absl::StatusOr<RoundStatus>& reply);
  void OnStream(const absl::StatusOr<StreamReply>& reply);
  void OnStop(const absl::Status& status);
  void Deliver(const ProofUpdate& update);
  void Fail(const absl::Status& status);

  ProverApi& prover_;
  StartRequest request_;
  const ProofSink sink_;
  const ProverCheck admit_;
  const Clock& clock_;
  Position position_;
  RoundStatus status_;
  absl::Status problem_;
  std::optional<absl::Time> down_since_ = clock_.Now();
  absl::Time retry_at_ = absl::InfinitePast();
  absl::Time reopen_at_ = absl::InfiniteFuture();  // When to stop waiting for the stream's end.
  // A request that has a prover id is refused by every other prover. So with such a request, the
  // follower can make its first call without asking `admit_`.
  bool admitted_ = !request_.prover_id.empty();
  bool started_ = false;
  bool refused_ = false;
  bool closed_ = false;
  bool stopped_ = false;
  bool drained_ = false;
  bool ended_by_itself_ = false;
  Call<ProverStatus> identify_;
  Call<RoundStatus> start_;
  Call<StreamReply> stream_;
  Call<std::optional<RoundStatus>> stop_;
};

}  // namespace spherepow
