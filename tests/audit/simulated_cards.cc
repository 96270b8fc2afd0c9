#include "tests/audit/simulated_cards.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "absl/strings/str_cat.h"
#include "common/memory/cpu/cpu_walker.h"
#include "common/protocol/profile.h"
#include "tests/support/repeatable_seed.h"

namespace spherepow::testing {
namespace {

bool HasDataSet(const SimulatedCard& card) {
  return !card.faulty && card.obstacle == Obstacle::kNone;
}
int64_t ItemsOf(const SimulatedCard& card) { return std::llround(card.bytes / memory::kItemBytes); }
double TrueTops(const SimulatedCard& card) {
  return card.faulty || card.fakes_proofs ? 0 : card.tops;
}

Behaviour ForwardPassOf(const std::vector<SimulatedCard>& cards, Behaviour behaviour) {
  double true_tops = 0;
  double false_tops = 0;
  behaviour.devices.clear();
  behaviour.message_size *= std::ssize(cards);
  for (const SimulatedCard& card : cards) {
    true_tops += TrueTops(card);
    false_tops += card.fakes_proofs ? card.tops : 0;
    DeviceStatus& device = behaviour.devices.emplace_back();
    device.device =
        card.engine == "cpu" ? "cpu" : absl::StrCat("cuda:", behaviour.devices.size() - 1);
    device.engine = card.engine;
    device.hardware = card.name;
    device.state = card.faulty ? DeviceState::kOutOfService : DeviceState::kLoaded;
    device.problem = card.faulty ? "the weights' checksum has changed" : "";
    if (card.celsius > 0)
      device.reported = {.power_watts = 10 * card.celsius, .temperature_celsius = card.celsius};
  }
  behaviour.rate = true_tops * 1e12 / OperationsPerNonce(*PresetShape("audit"), Profile::kSealed);
  if (false_tops > 0) behaviour.fake_share = false_tops / (true_tops + false_tops);
  return behaviour;
}

// Walks the links of one chain, each card as it behaves.
class SimulatedChain {
 public:
  SimulatedChain(std::vector<SimulatedCard> cards, memory::Plan plan,
                 const CardBehaviour& behaviour)
      : cards_(std::move(cards)),
        plan_(std::move(plan)),
        key_(FirstKey(plan_)),
        random_(RepeatableSeed(absl::StrCat(key_.words[0]))) {
    const auto walker = MakeCpuWalker(*memory::UsablePaths().front(), 1);
    for (size_t c = 0; c < cards_.size(); ++c) {
      const SimulatedCard& card = cards_[c];
      // A walk that is abandoned at its first missing item is shorter than a whole one.
      const double reads =
          card.missing_share > 0 ? (1 - Survival(card)) / card.missing_share : memory::kSteps;
      const double seconds = plan_.cards[c].quota * reads * memory::kItemBytes / card.bandwidth;
      walk_times_.push_back(absl::Seconds(seconds) + behaviour.swap_time);
      link_time =
          behaviour.takes_turns ? link_time + walk_times_[c] : std::max(link_time, walk_times_[c]);
      if (!behaviour.real_walks) continue;
      data_.push_back(*walker->Make(memory::DataKey(plan_.data_seed, c),
                                    std::llround(card.held_share * ItemsOf(card)), {}));
    }
  }

  // The reply with the links up to the one numbered `end` − 1.
  WalkReply WalkUntil(int64_t end) {
    WalkReply reply;
    for (; walked < end; ++walked) {
      memory::Link& link = reply.links.emplace_back();
      for (size_t c = 0; c < cards_.size(); ++c) link.push_back(Walk(c));
      if (!data_.empty()) key_ = NextKey(key_, link);
    }
    for (const absl::Duration time : walk_times_)
      reply.cards.push_back({absl::ToDoubleSeconds(walked * time)});
    return reply;
  }

  absl::Duration link_time;
  int64_t walked = 0;

 private:
  static double Survival(const SimulatedCard& card) {
    return std::pow(1 - card.missing_share, memory::kSteps);
  }

  // The true digest of a simulated walk is 0.
  std::vector<memory::WalkProof> Walk(size_t c) {
    const SimulatedCard& card = cards_[c];
    const memory::CardPlan& plan = plan_.cards[c];
    if (!data_.empty() && !card.invents_walks)
      return *data_[c]->Walk(key_, plan.quota, plan.threshold());
    const int64_t count = std::binomial_distribution<int64_t>(
        plan.quota, ChanceOfProof(plan) * Survival(card))(random_);
    std::vector<memory::WalkProof> proofs(count);
    for (uint64_t nonce = 0; nonce < proofs.size(); ++nonce)
      proofs[nonce] = {nonce, card.invents_walks ? 1U : 0U};
    return proofs;
  }

  std::vector<SimulatedCard> cards_;
  memory::Plan plan_;
  memory::Key key_;
  std::mt19937_64 random_;
  std::vector<absl::Duration> walk_times_;
  std::vector<std::unique_ptr<memory::DataSet>> data_;
};

}  // namespace

ProverWithCards::ProverWithCards(std::vector<SimulatedCard> cards, CardBehaviour behaviour,
                                 SimulatedClock& clock)
    : cards_(std::move(cards)),
      behaviour_(std::move(behaviour)),
      clock_(clock),
      forward_(ForwardPassOf(cards_, behaviour_.forward), clock) {}

void ProverWithCards::Change(std::vector<SimulatedCard> cards, CardBehaviour behaviour) {
  cards_ = std::move(cards);
  behaviour_ = std::move(behaviour);
  forward_.behaviour = ForwardPassOf(cards_, behaviour_.forward);
}

Call<ProverStatus> ProverWithCards::BeginGetStatus(const std::string& id) {
  return [this, call = forward_.BeginGetStatus(id), due = clock_.Now() + behaviour_.status_delay](
             absl::Duration wait) { return clock_.Now() < due ? std::nullopt : call(wait); };
}

Call<StreamReply> ProverWithCards::BeginStream(const StreamRequest& request) {
  return [this, stream = forward_.BeginStream(request)](absl::Duration wait) {
    Polled<StreamReply> reply = stream(wait);
    if (reply && reply->ok() && (*reply)->has_value()) Attribute(***reply);
    return reply;
  };
}

// Each true proof goes to a card at random, by the cards' rates, and each false one to the liar.
void ProverWithCards::Attribute(ProofUpdate& update) const {
  if (update.proofs.empty()) return;
  std::vector<double> rates(cards_.size());
  std::ranges::transform(cards_, rates.begin(), TrueTops);
  std::discrete_distribution<uint32_t> finder(rates.begin(), rates.end());
  const Round& round = update.status.round;
  std::mt19937_64 random(update.proofs.front().nonce ^
                         RepeatableSeed(round.block_hash + round.public_key));
  const auto liar = std::ranges::find(cards_, true, &SimulatedCard::fakes_proofs);
  for (const Proof& proof : update.proofs) {
    const bool is_false =
        liar != cards_.end() && SimulatedVerdict({.round = round, .proofs = {proof}}).fraud;
    update.devices.push_back(is_false ? liar - cards_.begin() : finder(random));
  }
}

Call<HoldReply> ProverWithCards::BeginHoldMemory(const HoldRequest& request) {
  if (!behaviour_.knows_memory) return ProverApi::BeginHoldMemory(request);
  data_seed_ = request.data_seed;
  ready_time = clock_.Now() + behaviour_.making_time;
  HoldReply reply = {"hold"};
  for (const SimulatedCard& card : cards_) {
    reply.devices.push_back(
        HasDataSet(card)
            ? HeldMemory{ItemsOf(card), card.overstates * card.bandwidth}
            : HeldMemory{0, 0, card.faulty ? Obstacle::kFault : card.obstacle, "its cause"});
  }
  return [this, reply](absl::Duration) -> Polled<HoldReply> {
    if (clock_.Now() < ready_time) return std::nullopt;
    return absl::StatusOr<HoldReply>(reply);
  };
}

Call<WalkReply> ProverWithCards::BeginWalkMemory(const WalkRequest& request) {
  seed_time = clock_.Now();
  std::vector<SimulatedCard> walkers;
  std::ranges::copy_if(cards_, std::back_inserter(walkers), HasDataSet);
  memory::Plan plan = {data_seed_, request.chain_seed, request.links, {}};
  for (size_t c = 0; c < walkers.size(); ++c)
    plan.cards.push_back({ItemsOf(walkers[c]), request.quotas[c]});
  const auto chain = std::make_shared<SimulatedChain>(walkers, plan, behaviour_);
  const int64_t links = std::min(request.links, request.duration / chain->link_time);
  const absl::Duration end = std::min(request.duration, request.links * chain->link_time);
  // The first reply has no link, and each later one has the next. Each is a round trip behind.
  return [this, chain, links, end, next = int64_t{0}](absl::Duration) mutable -> Polled<WalkReply> {
    absl::Duration arrival = behaviour_.round_trip + (next > links ? end : next * chain->link_time);
    if (arrival >= behaviour_.cut_from)
      arrival = std::max(arrival, behaviour_.cut_from + behaviour_.cut_for);
    if (clock_.Now() - seed_time < arrival) return std::nullopt;
    WalkReply reply = next > links ? WalkReply() : chain->WalkUntil(next++);
    reply.arrival = seed_time + arrival;
    return absl::StatusOr<WalkReply>(std::move(reply));
  };
}

absl::StatusOr<memory::ChainFinding> CheckSimulatedChain(const memory::Plan& plan,
                                                         const memory::Transcript& transcript,
                                                         const memory::CheckOptions&) {
  memory::ChainFinding finding = {.cards = std::vector<memory::CardFinding>(plan.cards.size()),
                                  .honest = true};
  for (size_t c = 0; c < plan.cards.size(); ++c) {
    const std::vector<memory::WalkProof>& proofs = transcript.links.front()[c];
    if (proofs.empty() || proofs.front().digest == 0) continue;
    finding.cards[c].invalid = {0, proofs.front().nonce};
    finding.honest = false;
  }
  return finding;
}

}  // namespace spherepow::testing
