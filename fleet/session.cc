#include "fleet/session.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "common/base/text.h"
#include "common/protocol/difficulty.h"

namespace spherepow::fleet {
namespace {

// Every prover is asked for its status now and then, and a quiet one sooner. A prover is down if it
// then stays quiet, as a frozen machine does without closing its connection.
constexpr absl::Duration kBetweenQuestions = absl::Seconds(2);
constexpr absl::Duration kQuietBeforeAsking = absl::Milliseconds(500);
constexpr absl::Duration kQuietBeforeDown = absl::Seconds(3);

StartRequest StartOf(const Assignment& assignment, const Schedule& schedule) {
  StartRequest request = {.round = assignment.round,
                          .arithmetic = assignment.filter.arithmetic,
                          .split = assignment.filter.split,
                          .prover_id = assignment.link->id()};
  request.duration = RoundDuration(schedule.cutoff());
  request.recheck = assignment.recheck;
  return request;
}

}  // namespace

Session::Session(Assignment& assignment, const Schedule& schedule, const Timing& timing)
    : assignment_(assignment),
      schedule_(schedule),
      patience_(timing.patience),
      follower_(assignment.link->prover(), StartOf(assignment, schedule),
                std::bind_front(&Session::Receive, this), *timing.clock, {},
                std::bind_front(&Link::Admit, assignment.link)) {}

bool Session::Advance() {
  closed_ |= schedule_.Now() >= schedule_.length();
  // Stopping a finished round frees the memory that a verifier may need.
  if (closed_ || follower_.ended()) follower_.Close();
  follower_.Advance();
  if (SaysFinished() && HasCount() && !assignment_.finished) {
    assignment_.finished = std::min(attendance_.last_heard(), schedule_.cutoff());
  }
  if (!follower_.ended()) AskForStatus();
  TrackOutage();
  return std::exchange(received_, false);
}

bool Session::IsAwaited() const {
  if (closed_ ? follower_.done() : follower_.ended()) return false;
  if (!closed_ && !HasCount() && attendance_.accepted()) return true;
  if (!is_down()) return true;
  const absl::Duration now = schedule_.Now();
  return now < schedule_.cutoff() && now - *attendance_.down_since() < patience_;
}

void Session::Conclude() {
  // A window that closed early would have found the prover as it is now for the rest.
  const absl::Duration end = schedule_.length();
  if (!follower_.drained()) attendance_.DoubtUntil(end);
  const ProofFilter& filter = assignment_.filter;
  const bool held_up = !follower_.drained() && (filter.late > 0 || backlog_);
  assignment_.accepted = attendance_.accepted();
  assignment_.doubt = held_up || filter.cut_off ? end : attendance_.Doubt(end);
  assignment_.down =
      assignment_.accepted ? attendance_.Down(end) : end - std::min(end, schedule_.paused());
  assignment_.displaced = follower_.ended_by_itself() && !SaysFinished();
  assignment_.problem = Problem();
  if (const absl::Status trouble = assignment_.link->trouble();
      !trouble.ok() && !follower_.drained()) {
    assignment_.problem = trouble.message();
    // A host that refuses our key, or that our prover does not fit, is not down.
    if (!assignment_.accepted && absl::IsFailedPrecondition(trouble)) assignment_.down = {};
  }
}

bool Session::SaysFinished() const {
  return follower_.drained() && follower_.status().phase == Phase::kFinished;
}

absl::Status Session::Receive(const ProofUpdate& update) {
  const absl::Duration at = schedule_.Arrival(update.arrival);
  received_ = true;
  backlog_ = update.status.proofs > update.next_cursor;
  attendance_.Accept(at);
  attendance_.Hear(at);
  for (const auto& [device, problem] : update.status.faults) {
    if (device < kMostDevices) assignment_.faults.emplace(device, problem.substr(0, 1000));
  }
  ProofFilter& filter = assignment_.filter;
  const size_t before = filter.proofs.size();
  // Judging these in our round would turn a mistake into fraud.
  if (update.status.round != assignment_.round && update.status.round != Round()) {
    filter.Drop(std::ssize(update.proofs), "proofs of another round");
  } else {
    filter.Add(update.proofs, update.status.arithmetic, /*in_time=*/at <= schedule_.cutoff(),
               update.devices);
  }
  if (filter.proofs.size() > before) {
    attendance_.Receive(at);
    assignment_.last_proof = at;
  }
  return absl::OkStatus();
}

void Session::AskForStatus() {
  const absl::Duration now = schedule_.Now();
  if (!question_) {
    const bool due = now - asked_at_ >= std::min(kBetweenQuestions, schedule_.length() / 2);
    if (!due && now - std::max(attendance_.last_heard(), asked_at_) < kQuietBeforeAsking) return;
    question_ = assignment_.link->prover().BeginGetStatus("");
    asked_at_ = now;
  }
  auto reply = question_(absl::ZeroDuration());
  if (!reply) return;
  question_ = nullptr;
  if (absl::IsUnavailable(reply->status())) return;
  attendance_.Hear(now);
  attendance_.NoteRoundTrip(now - asked_at_);
  for (size_t i = 0; reply->ok() && i < std::min((*reply)->devices.size(), kMostDevices); ++i) {
    const DeviceStatus& device = (*reply)->devices[i];
    if (device.state == DeviceState::kOutOfService)
      assignment_.faults.emplace(i, device.problem.substr(0, 1000));
  }
  const bool wanted = !closed_ || assignment_.said.devices.empty();
  if (reply->ok() && wanted && follower_.problem().ok()) assignment_.said = **std::move(reply);
}

void Session::TrackOutage() {
  const absl::Duration now = schedule_.Now();
  const absl::Duration quiet_since =
      std::max(attendance_.last_heard(), schedule_.listening_since());
  const bool lost_round = follower_.ended_by_itself() && !SaysFinished();
  const bool failing = !follower_.drained() && !follower_.problem().ok();
  // A pause of ours begins no outage, and ends none.
  const bool still_silent = is_down() && attendance_.last_heard() <= *attendance_.down_since();
  const bool silent = !follower_.ended() && question_ &&
                      (still_silent || now - std::max(quiet_since, asked_at_) >= kQuietBeforeDown);
  const Phase phase = follower_.status().phase;
  const bool waiting = phase == Phase::kLoading || phase == Phase::kPaused;
  // A prover ends with its link over SSH, and the next one searches the same nonces again.
  const bool lost_link = failing && attendance_.accepted() && !assignment_.link->trouble().ok();
  if (lost_round || lost_link) attendance_.DoubtUntil(schedule_.length());
  // A batch that a failure has cost the prover may have begun before the window closed.
  if (failing || waiting) attendance_.DoubtUntil(now);
  if (!lost_round && !failing && !silent) return attendance_.EndOutage(now);
  attendance_.BeginOutage(silent ? quiet_since : now);
  if (outage_cause_.empty() && !lost_round) {
    outage_cause_ = failing ? DescribeFailure(follower_.problem()) : "it did not answer";
  }
}

std::string Session::Problem() const {
  const int64_t late = assignment_.filter.late;
  if (!follower_.drained()) {
    if (!follower_.problem().ok()) return DescribeFailure(follower_.problem());
    if (late > 0 || backlog_) return "its proofs were held up on their way";
    return follower_.status().phase == Phase::kStopping
               ? "it was still finishing its last batch when the grace ended"
               : "no answer in time";
  }
  if (follower_.status().phase == Phase::kFailed) {
    return "its round failed: " + Quoted(follower_.status().problem);
  }
  if (follower_.ended_by_itself() && !assignment_.finished) {
    return SaysFinished() ? "it ended its search before the window closed"
                          : "another client stopped or replaced its round";
  }
  if (assignment_.down > absl::ZeroDuration()) {
    return absl::StrFormat("it was down for %.1f s: %s", absl::ToDoubleSeconds(assignment_.down),
                           outage_cause_);
  }
  if (late == 0) return "";
  return absl::StrCat(late, " of its proofs came after the grace, and do not count");
}

int64_t ProofsInHand(const Assignment& assignment, size_t device) {
  if (assignment.finished || device >= assignment.said.devices.size()) return 0;
  const int64_t nonces =
      std::clamp<int64_t>(assignment.said.devices[device].batch_size, 0, 1 << 30);
  const Round& round = assignment.round;
  return static_cast<int64_t>(
      std::ceil(static_cast<double>(nonces) * PassRate(round.shape.vocab_size, round.r_target)));
}

std::string DescribeFailure(const absl::Status& status) {
  return absl::StrCat(absl::StatusCodeToString(status.code()), " ", Quoted(status.message()));
}

}  // namespace spherepow::fleet
