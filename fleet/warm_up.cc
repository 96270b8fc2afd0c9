#include "fleet/warm_up.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>

#include "fleet/turns.h"

namespace spherepow::fleet {
namespace {

constexpr absl::Duration kStatusInterval = absl::Milliseconds(50);

// A device's first batch is slow, and its self-test follows it. A device with a problem may never
// have one. Until the round has nonces of its own, the devices may show those of the round before.
bool IsWarm(const ProverStatus& status) {
  const Phase phase = status.round ? status.round->phase : Phase::kStopped;
  if (phase != Phase::kLoading && phase != Phase::kSearching) return true;
  return std::ranges::all_of(status.devices, [&](const DeviceStatus& device) {
    return (status.round->nonces_checked > 0 && device.nonces_checked > 0) ||
           !device.problem.empty();
  });
}

// Takes one prover through the warm-up.
class Warmer {
 public:
  Warmer(const Assignment& assignment, const Timing& timing)
      : link_(*assignment.link),
        request_{assignment.round, assignment.filter.arithmetic},
        timing_(timing) {
    // The model must stay loaded until the slowest host is ready too.
    request_.duration = RoundDuration(timing.warm_up + timing.grace);
  }

  void Advance() {
    if (ready_ || timing_.clock->Now() < next_call_) return;
    const absl::Status status = started_ ? AskForStatus() : Start();
    busy_for_ = timing_.clock->Now() - began_;
    if (status.ok()) return;
    // The prover may be starting or restarting. After any other failure the window deals with it.
    ready_ = !absl::IsUnavailable(status);
    started_ = request_.load_only = false;
    if (!down_since_) down_since_ = timing_.clock->Now();
    next_call_ = timing_.clock->Now() + kRetryPause;
  }

  bool IsAwaited() const {
    return !ready_ && !(down_since_ && timing_.clock->Now() - *down_since_ >= timing_.patience);
  }

  bool is_down() const { return down_since_.has_value(); }

  void AddTo(WarmUpResult& result) const {
    if (std::isfinite(rate_)) result.said_rate += rate_;
    result.time = std::max(result.time, busy_for_);
    result.late |= !ready_ && !is_down();
    result.round_trip = std::max(result.round_trip, round_trip_.value_or(absl::ZeroDuration()));
    result.said.push_back(said_);
  }

  // The call is null if the prover has taken no round.
  Call<std::optional<RoundStatus>> BeginStop() const {
    return round_id_.empty() ? nullptr : link_.prover().BeginStop(round_id_);
  }

 private:
  absl::Status Start() {
    if (!start_) start_ = link_.prover().BeginStart(request_);
    const auto reply = start_(absl::ZeroDuration());
    if (!reply) return absl::OkStatus();
    start_ = nullptr;
    SP_RETURN_IF_ERROR(reply->status());
    round_id_ = (*reply)->id;
    started_ = true;
    down_since_.reset();
    return absl::OkStatus();
  }

  absl::Status AskForStatus() {
    if (!question_) {
      asked_at_ = timing_.clock->Now();
      question_ = link_.prover().BeginGetStatus(round_id_);
    }
    const auto reply = question_(absl::ZeroDuration());
    if (!reply) return absl::OkStatus();
    question_ = nullptr;
    SP_RETURN_IF_ERROR(reply->status());
    const ProverStatus& status = **reply;
    // The window need not ask again who the prover is.
    if (!link_.Admit(status).ok()) link_.prover().Reconnect();
    said_ = status;
    round_trip_ =
        std::min(round_trip_.value_or(absl::InfiniteDuration()), timing_.clock->Now() - asked_at_);
    if (status.round) rate_ = std::max(rate_, status.round->nonces_per_second);
    if (request_.load_only) {
      ready_ = std::ranges::none_of(status.devices, [](const DeviceStatus& device) {
        return device.state == DeviceState::kSearching || device.state == DeviceState::kLoading;
      });
    } else if (IsWarm(status)) {
      // Suspends the search, so that no batch of it delays the window's.
      request_.load_only = true;
      started_ = false;
      return absl::OkStatus();
    }
    next_call_ = timing_.clock->Now() + kStatusInterval;
    return absl::OkStatus();
  }

  Link& link_;
  StartRequest request_;
  const Timing& timing_;
  const absl::Time began_ = timing_.clock->Now();
  absl::Duration busy_for_;  // How long it has kept the warm-up waiting.
  std::string round_id_;
  Call<RoundStatus> start_;
  Call<ProverStatus> question_;
  absl::Time next_call_ = absl::InfinitePast();
  std::optional<absl::Time> down_since_ = timing_.clock->Now();  // Until its first answer.
  bool started_ = false;                                         // With request_ as it is now.
  bool ready_ = false;
  double rate_ = 0;
  ProverStatus said_;
  absl::Time asked_at_;
  std::optional<absl::Duration> round_trip_;  // The shortest so far.
};

std::vector<Assignment> AssignUncounted(const Terms& terms, Window window, const Fleet& fleet) {
  // No nonce meets this threshold, so the journal stays small.
  window.entries.assign(fleet.participants.size(), {.public_key = "warm-up", .r_target = 1e-9});
  return Assign(terms, window, fleet, 0);
}

void StopAll(std::span<const Warmer> warmers, const Timing& timing) {
  std::vector<Call<std::optional<RoundStatus>>> stops(warmers.size());
  std::ranges::transform(warmers, stops.begin(), &Warmer::BeginStop);
  const absl::Time deadline = timing.clock->Now() + timing.grace;
  for (const auto& stop : stops) {
    if (stop) Await(stop, [&] { return timing.clock->Now() >= deadline; }).IgnoreError();
  }
}

}  // namespace

std::vector<WarmUpResult> WarmUp(const Terms& terms, Window window, const Fleet& fleet,
                                 const Timing& timing) {
  const std::vector<Assignment> assignments = AssignUncounted(terms, std::move(window), fleet);
  const absl::Time start = timing.clock->Now();
  const auto elapsed = [&] { return timing.clock->Now() - start; };
  std::vector<Warmer> warmers;
  std::vector<size_t> participants;
  for (const Assignment& assignment : assignments) {
    warmers.emplace_back(assignment, timing);
    participants.push_back(assignment.participant);
  }
  Turns turns(participants, *timing.clock);
  absl::Duration next_report;
  do {
    turns.Tick([&](size_t prover) {
      warmers[prover].Advance();
      return false;
    });
    if (elapsed() < next_report) continue;
    next_report = elapsed() + kProgressInterval;
    Activity activity = {Step::kWarmingUp, elapsed(), {}};
    activity.participants.resize(std::ranges::max(participants) + 1);
    for (size_t i = 0; i < warmers.size(); ++i) {
      activity.participants[participants[i]].awaited |= warmers[i].IsAwaited();
      activity.participants[participants[i]].down |= warmers[i].is_down();
    }
    timing.progress(activity);
  } while (std::ranges::any_of(warmers, &Warmer::IsAwaited) && elapsed() < timing.warm_up &&
           !timing.interrupted());
  if (timing.interrupted()) StopAll(warmers, timing);
  std::vector<WarmUpResult> results(fleet.participants.size());
  for (size_t i = 0; i < warmers.size(); ++i) warmers[i].AddTo(results[participants[i]]);
  return results;
}

std::vector<Faults> KeepBusy(const Terms& terms, const std::string& block_hash, const Fleet& fleet,
                             Timing timing, CancelCheck done) {
  timing.interrupted = std::move(done);
  timing.progress = [](const Activity&) {};
  std::vector<Faults> faults;
  while (!timing.interrupted()) {
    std::vector<Assignment> assignments = AssignUncounted(terms, {block_hash}, fleet);
    Schedule schedule(timing);
    GatherProofs(assignments, schedule, timing);
    faults.resize(assignments.size());
    for (size_t i = 0; i < faults.size(); ++i) faults[i].merge(assignments[i].faults);
  }
  return faults;
}

}  // namespace spherepow::fleet
