#include "tests/fleet/simulated_fleet.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "common/protocol/difficulty.h"
#include "tests/support/repeatable_seed.h"

namespace spherepow::testing {
namespace {

// From 0 to 1, and unrelated for different arguments.
double Draw(uint64_t seed, int64_t nonce) {
  uint64_t bits = seed + 0x9e3779b97f4a7c15 * static_cast<uint64_t>(nonce);
  for (int i = 0; i < 3; ++i) bits = (bits ^ (bits >> 29)) * 0xbf58476d1ce4e5b9;
  return static_cast<double>(bits >> 11) * 0x1p-53;
}

uint64_t SeedOf(const Round& round) { return RepeatableSeed(round.block_hash + round.public_key); }

double PassRateOf(const Round& round) { return PassRate(round.shape.vocab_size, round.r_target); }

class SimulatedVerifier final : public VerifierApi {
 public:
  Call<Verdict> BeginVerify(const VerifyRequest& request, absl::Duration) const override {
    return [request](absl::Duration) { return SimulatedVerdict(request); };
  }
};

}  // namespace

absl::StatusOr<RoundStatus> SimulatedProver::Start(const StartRequest& request) {
  if (!request.prover_id.empty() && request.prover_id != id) {
    return absl::FailedPreconditionError("the start is meant for another prover");
  }
  const absl::Time now = clock_.Now();
  if (request.round.block_hash != status.round.block_hash) loaded_ = now + behaviour.load_time;
  if (request.round != status.round) {
    status = {};
    status.id = absl::StrCat(starts.size());
    found.clear();
    started_ = now;
  }
  starts.push_back(request);
  pass_rate_ = PassRateOf(request.round);
  status.round = request.round;
  status.arithmetic = request.arithmetic;
  status.split = request.split;
  status.phase = request.load_only ? Phase::kLoaded : Phase::kSearching;
  status.nonces_per_second = behaviour.rate;
  expiry_ = now + request.duration.value_or(absl::InfiniteDuration());
  last_second_ = HUGE_VAL;
  return status;
}

absl::StatusOr<std::optional<RoundStatus>> SimulatedProver::Stop() {
  StopAt(clock_.Now() + behaviour.stop_delay);
  WorkUntilNow();
  return status;
}

absl::StatusOr<ProverStatus> SimulatedProver::GetStatus() {
  ProverStatus reply;
  reply.prover_id = id;
  reply.hostname = behaviour.hostname;
  reply.version = "simulated";
  reply.round = status;
  reply.unusable_gpus = behaviour.unusable_gpus;
  reply.devices = behaviour.devices;
  const bool has_nonces = clock_.Now() > loaded_ || clock_.Now() - started_ < behaviour.handover;
  const double rate_of_each = behaviour.rate / static_cast<double>(reply.devices.size());
  for (DeviceStatus& device : reply.devices) {
    device.nonces_checked = has_nonces ? 1 : 0;
    device.batch_size = std::llround(rate_of_each * absl::ToDoubleSeconds(behaviour.batch));
  }
  return reply;
}

template <typename Reply>
Call<Reply> SimulatedProver::Answer(std::function<std::optional<absl::StatusOr<Reply>>()> reply) {
  return [this, reply = std::move(reply)](absl::Duration) -> std::optional<absl::StatusOr<Reply>> {
    WorkUntilNow();
    const bool dead = behaviour.down_from == absl::ZeroDuration() &&
                      behaviour.down_until == absl::InfiniteDuration();
    const bool down = dead || IsNowBetween(behaviour.down_from, behaviour.down_until);
    if (!down && !IsNowBetween(behaviour.cut_from, behaviour.cut_until)) return reply();
    if (down ? behaviour.freezes : !behaviour.cut_breaks) return std::nullopt;
    return absl::UnavailableError("connection refused");
  };
}

Call<RoundStatus> SimulatedProver::BeginStart(const StartRequest& request) {
  return Answer<RoundStatus>([this, request] { return Start(request); });
}

Call<std::optional<RoundStatus>> SimulatedProver::BeginStop(const std::string&) {
  return Answer<std::optional<RoundStatus>>([this] { return Stop(); });
}

Call<ProverStatus> SimulatedProver::BeginGetStatus(const std::string&) {
  return Answer<ProverStatus>([this] { return GetStatus(); });
}

Call<StreamReply> SimulatedProver::BeginStream(const StreamRequest& request) {
  return Answer<StreamReply>([this, cursor = request.cursor,
                              due = clock_.Now() + behaviour.stream_delay,
                              ended = false]() mutable -> Polled<StreamReply> {
    if (ended) return absl::StatusOr<StreamReply>(StreamReply());
    const bool over = HasEnded(status.phase);
    const bool is_last = over && std::ssize(found) - cursor <= behaviour.message_size;
    if (clock_.Now() < due && !is_last) return std::nullopt;
    // A message that fell due while the reader was busy has the proofs of that moment, and its
    // time.
    const bool paced = behaviour.message_interval > absl::ZeroDuration();
    const absl::Time sent = paced ? std::min(due, clock_.Now()) : clock_.Now();
    absl::Time arrival = sent;
    for (const auto& [from, until] : {std::pair{behaviour.cut_from, behaviour.cut_until},
                                      {behaviour.down_from, behaviour.down_until}}) {
      if (arrival - started_ >= from) arrival = std::max(arrival, started_ + until);
    }
    clock_.Advance(behaviour.message_cost);
    due += behaviour.message_interval;
    const auto made = std::ranges::lower_bound(found, status.split.node.NonceAt(NoncesBy(sent)), {},
                                               &Proof::nonce);
    const int64_t end =
        std::clamp<int64_t>(made - found.begin(), cursor, cursor + behaviour.message_size);
    ended = over && end == std::ssize(found);
    const int64_t first = std::exchange(cursor, end);
    ProofUpdate update = {{found.begin() + first, found.begin() + end}, end, status, arrival};
    update.status.proofs = made - found.begin();
    return update;
  });
}

bool SimulatedProver::IsNowBetween(absl::Duration from, absl::Duration until) const {
  const absl::Duration time = clock_.Now() - started_;
  return time >= from && time < until && status.round.public_key != "warm-up";
}

double SimulatedProver::SecondsWorkedBy(absl::Time time) const {
  const absl::Time begun = std::max(started_, loaded_);
  absl::Duration worked = std::max(time - begun, absl::ZeroDuration());
  if (status.round.public_key != "warm-up" && time - started_ > behaviour.down_from) {
    absl::Duration before = std::max(started_ + behaviour.down_from - begun, absl::ZeroDuration());
    if (!behaviour.freezes && behaviour.batch > absl::ZeroDuration()) {
      before = absl::Floor(before, behaviour.batch);
    }
    worked = before + std::max(time - std::max(begun, started_ + behaviour.down_until),
                               absl::ZeroDuration());
  }
  return absl::ToDoubleSeconds(worked);
}

int64_t SimulatedProver::NoncesBy(absl::Time time) const {
  double seconds = SecondsWorkedBy(time);
  const double batch = absl::ToDoubleSeconds(behaviour.batch);
  if (seconds >= last_second_) {
    seconds = last_second_;
  } else if (batch > 0) {
    seconds = std::floor(seconds / batch + 1e-6) * batch;
  }
  return std::min(status.split.size(), static_cast<int64_t>(behaviour.rate * seconds));
}

void SimulatedProver::StopAt(absl::Time time) {
  const double seconds = SecondsWorkedBy(time);
  const double batch = absl::ToDoubleSeconds(behaviour.batch);
  const double batches = behaviour.drops_batch ? std::floor(seconds / batch + 1e-6)
                                               : std::ceil(seconds / batch - 1e-6);
  last_second_ = std::min(last_second_, batch > 0 ? batches * batch : seconds);
}

void SimulatedProver::WorkUntilNow() {
  if (status.phase != Phase::kSearching) return;
  const absl::Time now = clock_.Now();
  if (now >= expiry_) StopAt(expiry_);
  if (SecondsWorkedBy(now) >= last_second_) status.phase = Phase::kStopped;
  const int64_t end = NoncesBy(now);
  if (end <= status.nonces_checked) return;
  const uint64_t seed = SeedOf(status.round);
  for (; status.nonces_checked < end; ++status.nonces_checked) {
    const int64_t nonce = status.split.node.NonceAt(status.nonces_checked);
    if (Draw(seed, nonce) * (1 - behaviour.fake_share) >= pass_rate_) continue;
    found.push_back({nonce, status.round.r_target / 2});
  }
  if (end == status.split.size() ||
      (behaviour.quits &&
       behaviour.quits(std::ssize(found), pass_rate_, absl::ToDoubleSeconds(now - started_)))) {
    status.phase = Phase::kFinished;
  }
}

void SimulatedFleet::Delay(fleet::Timing& timing, absl::Duration at, absl::Duration length) {
  timing.progress = [this, at, length, due = true](const fleet::Activity& activity) mutable {
    if (activity.step == fleet::Step::kWarmingUp || activity.elapsed < at) return;
    if (std::exchange(due, false)) clock.Advance(length);
  };
}

SimulatedFleet::SimulatedFleet() {
  fleet.panel.Add({.address = "verifier", .calls = 1000}, std::make_shared<SimulatedVerifier>());
}

SimulatedProver& SimulatedFleet::Join(const std::string& name, const Behaviour& behaviour,
                                      int provers) {
  auto& links = fleet.participants.emplace_back(fleet::Participant{name, {}}).links;
  for (int i = 0; i < provers; ++i) {
    links.push_back(
        std::make_shared<fleet::Link>(absl::StrCat("10.0.0.1:", ++addresses),
                                      std::make_shared<SimulatedProver>(behaviour, clock)));
  }
  return static_cast<SimulatedProver&>(links.front()->prover());
}

Verdict SimulatedVerdict(const VerifyRequest& request) {
  const Round& round = request.round;
  const double pass_rate = PassRateOf(round);
  const uint64_t seed = SeedOf(round);
  std::vector<double> distances(request.proofs.size());
  std::ranges::transform(request.proofs, distances.begin(), [&](const Proof& proof) {
    return Draw(seed, proof.nonce) < pass_rate ? round.r_target / 2 : 2;
  });
  return Judge(request, std::ssize(distances), request.proofs, distances);
}

}  // namespace spherepow::testing
