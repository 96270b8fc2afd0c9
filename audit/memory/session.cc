#include "audit/memory/session.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "audit/wording.h"
#include "common/base/range.h"
#include "common/base/status_macros.h"
#include "common/memory/checker.h"
#include "fleet/session.h"

namespace spherepow::audit {

MemorySession::MemorySession(const fleet::Link& link, const MemoryTerms& terms, Chain& chain,
                             HoldRequest request)
    : link_(link), terms_(terms), chain_(chain), faults_(chain.data_sets.size()) {
  request.data_seed = PlanOf(terms, chain).data_seed;
  request.prover_id = link.id();
  hold_ = link.prover().BeginHoldMemory(request);
}

void MemorySession::AwaitDataSets(absl::Duration elapsed) {
  if (!is_making()) return;
  chain_.ready_seconds = absl::ToDoubleSeconds(elapsed);
  const Polled<HoldReply> reply = hold_(absl::ZeroDuration());
  if (!reply) return;
  const absl::Status status = reply->ok() ? TakeDataSets(**reply) : reply->status();
  if (!status.ok()) Fail(status);
}

absl::Status MemorySession::TakeDataSets(const HoldReply& reply) {
  std::vector<DataSet> sets(chain_.data_sets.size());
  if (reply.devices.size() != sets.size()) {
    return absl::DataLossError("its data sets do not match the devices that it listed");
  }
  for (size_t i = 0; i < sets.size(); ++i) {
    const HeldMemory& held = reply.devices[i];
    if (held.obstacle == Obstacle::kNone) {
      SP_RETURN_IF_ERROR(CheckRange("items", held.items, 1, memory::kMostItems));
      sets[i] = {held.items, memory::QuotaFor(held.bandwidth)};
    } else {
      sets[i] = {.obstacle = held.obstacle, .problem = Brief(held.problem)};
    }
    if (held.obstacle == Obstacle::kFault)
      faults_[i] = held.problem.empty() ? "no cause" : sets[i].problem;
  }
  chain_.data_sets = std::move(sets);
  chain_.ready = true;
  hold_id_ = reply.hold_id;
  plan_ = PlanOf(terms_, chain_);
  return absl::OkStatus();
}

void MemorySession::StartWalking(const fleet::Schedule& schedule) {
  schedule_ = &schedule;
  if (is_making()) {
    chain_.problem = "its data sets were not ready within --load-timeout";
    hold_ = nullptr;
  }
  if (plan_.cards.empty()) return;
  WalkRequest request = {hold_id_, plan_.chain_seed, plan_.links, {}, schedule.length()};
  for (const memory::CardPlan& card : plan_.cards) request.quotas.push_back(card.quota);
  walk_ = link_.prover().BeginWalkMemory(request);
}

bool MemorySession::Advance() {
  Polled<WalkReply> reply = walk_ ? walk_(absl::ZeroDuration()) : std::nullopt;
  if (!reply) return false;
  if (reply->ok() && (*reply)->cards.empty()) {
    drained_ = true;
    walk_ = nullptr;
    return false;
  }
  const absl::Status status = reply->ok() ? TakeLinks(**std::move(reply)) : reply->status();
  if (!status.ok()) Fail(status);
  return status.ok();
}

absl::Status MemorySession::TakeLinks(WalkReply reply) {
  const absl::Duration at = schedule_->Arrival(reply.arrival);
  attendance_.Accept(at);
  attendance_.Hear(at);
  if (reply.cards.size() != plan_.cards.size()) {
    return absl::DataLossError("its walks do not match its data sets");
  }
  SP_RETURN_IF_ERROR(ValidateLinks(plan_, reply.links));
  const int64_t links = std::ssize(chain_.links) + late_links_ + std::ssize(reply.links);
  SP_RETURN_IF_ERROR(CheckRange("the number of links", links, 0, plan_.links));
  // No chance gives a quarter more proofs than a whole chain should have, and a record keeps them
  // all.
  for (const memory::Link& link : reply.links) {
    for (const std::vector<memory::WalkProof>& proofs : link) proofs_ += std::ssize(proofs);
  }
  const int64_t expected = plan_.links * std::ssize(plan_.cards) * memory::kExpectedProofs;
  SP_RETURN_IF_ERROR(CheckRange("the number of proofs", proofs_, 0, expected + expected / 4));
  const bool late = late_links_ > 0 || at > schedule_->cutoff();
  for (size_t device = 0, card = 0; device < chain_.data_sets.size(); ++device) {
    DataSet& set = chain_.data_sets[device];
    if (set.items == 0) continue;
    const WalkingCard& said = reply.cards[card];
    if (std::isfinite(said.busy_seconds)) set.busy_seconds = std::max(said.busy_seconds, 0.0);
    if (!said.fault.empty()) faults_[device] = Brief(said.fault);
    for (const memory::Link& link : reply.links)
      set.late_proofs += late ? std::ssize(link[card]) : 0;
    ++card;
  }
  if (reply.links.empty()) return absl::OkStatus();
  attendance_.Receive(at);
  if (late) {
    late_links_ += std::ssize(reply.links);
  } else {
    std::ranges::move(reply.links, std::back_inserter(chain_.links));
    chain_.seconds = std::max(chain_.seconds, absl::ToDoubleSeconds(at));
  }
  return absl::OkStatus();
}

void MemorySession::Fail(const absl::Status& status) {
  chain_.down = absl::IsUnavailable(status);
  chain_.problem = absl::IsUnimplemented(status)
                       ? "its prover has no proof of memory, and needs an upgrade"
                       : fleet::DescribeFailure(status);
  hold_ = nullptr;
  walk_ = nullptr;
}

void MemorySession::Conclude() {
  const absl::Duration end = schedule_->length();
  const bool held_up = !drained_ && late_links_ > 0;
  if (is_walking()) {
    chain_.down = !held_up;
    chain_.problem = held_up ? "its proofs were held up on their way" : "no answer in time";
  }
  if (!drained_) attendance_.DoubtUntil(end);
  chain_.doubt_seconds = absl::ToDoubleSeconds(held_up ? end : attendance_.Doubt(end));
  hold_ = nullptr;
  walk_ = nullptr;
}

}  // namespace spherepow::audit
