#include "fleet/window.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"
#include "common/base/warning.h"
#include "common/protocol/difficulty.h"
#include "common/protocol/sample.h"
#include "common/protocol/weak_shapes.h"
#include "fleet/ballot.h"
#include "fleet/rate.h"
#include "fleet/rules.h"

namespace spherepow::fleet {
namespace {

// A record's numbers are finite.
double Seconds(absl::Duration duration) {
  return absl::ToDoubleSeconds(std::min(duration, absl::Hours(24 * 365 * 100)));
}

void AddDelivery(const Assignment& assignment, Entry& entry) {
  const std::string& address = assignment.link->address();
  const ProofFilter& filter = assignment.filter;
  for (const auto& [nonce, distance] : filter.proofs) entry.proofs.push_back({nonce, distance});
  entry.repeats += filter.repeats;
  entry.dropped += filter.dropped;
  int64_t in_hand = 0;
  for (size_t i = 0; i < assignment.said.devices.size(); ++i)
    in_hand += ProofsInHand(assignment, i);
  entry.late_proofs += filter.late + in_hand;
  entry.doubt_seconds = std::max(entry.doubt_seconds, Seconds(assignment.doubt));
  entry.prover_ids.push_back(Printable(assignment.link->id().substr(0, 64)));
  entry.down_seconds = std::max(entry.down_seconds, Seconds(assignment.down));
  if (!entry.problem.empty()) return;
  if (filter.dropped > 0) {
    entry.problem = absl::StrCat("prover ", Quoted(address), " sent ", filter.first_reason);
  } else if (!assignment.problem.empty()) {
    entry.problem = absl::StrCat("prover ", Quoted(address), ": ", assignment.problem);
  } else if (in_hand > std::ssize(assignment.said.devices) + std::ssize(filter.proofs) / 10) {
    entry.problem =
        absl::StrCat("prover ", Quoted(address),
                     " reports batches so long that the stop may have dropped much of its work");
  }
}

// Only a count that its provers have finished stops a participant's clock early, and their word for
// that is taken only with about as many proofs as the count must have given.
void SetSeconds(const Terms& terms, double length, std::span<const Assignment> provers,
                Entry& entry) {
  bool finished =
      std::ranges::all_of(provers, [](const auto& a) { return a.finished.has_value(); });
  if (finished && !IsPlausibleCount(std::ssize(entry.proofs), entry.count,
                                    PassRate(terms.shape.vocab_size, entry.r_target))) {
    finished = false;
    if (entry.problem.empty()) entry.problem = "it said that it had finished, with too few proofs";
  }
  constexpr double kOneTick = 1e-9;  // A rate needs a time above 0.
  entry.seconds = finished ? kOneTick : length;
  for (const Assignment& prover : provers) {
    entry.seconds =
        std::max(entry.seconds, Seconds(finished ? *prover.finished : prover.last_proof));
  }
}

absl::Duration StartSkew(std::span<const Assignment> assignments) {
  absl::Duration first = absl::InfiniteDuration();
  absl::Duration last = absl::ZeroDuration();
  for (const Assignment& assignment : assignments) {
    first = std::min(first, assignment.accepted.value_or(first));
    last = std::max(last, assignment.accepted.value_or(last));
  }
  return std::max(last - first, absl::ZeroDuration());
}

// Draws a seed for each entry, and signs its hash. Returns the seeds.
absl::StatusOr<std::vector<std::string>> CommitToSeeds(const Terms& terms, const SigningKey& key,
                                                       Window& window) {
  std::vector<std::string> seeds;
  for (Entry& entry : window.entries) {
    SP_RETURN_IF_ERROR(ValidateRound(RoundOf(terms, window, entry)));
    SP_ASSIGN_OR_RETURN(seeds.emplace_back(), FreshSeed());
    entry.commitment = CommitmentTo(seeds.back());
    SP_ASSIGN_OR_RETURN(entry.commitment_signature, key.Sign(CommitmentStatement(window, entry)));
  }
  return seeds;
}

// Two addresses of one prover both start it, and one round displaces the other. The problem does
// not name the other address, since one host's evidence may be handed to its provider.
void ExplainDisplaced(std::span<Assignment> assignments) {
  std::set<std::string_view> kept_ids;
  for (const Assignment& prover : assignments) {
    if (!prover.displaced && !prover.link->id().empty()) kept_ids.insert(prover.link->id());
  }
  for (Assignment& prover : assignments) {
    prover.mistaken = prover.displaced && kept_ids.contains(prover.link->id());
    if (prover.mistaken) prover.problem = "it leads to the same prover as another of the addresses";
  }
}

// Moves what the provers delivered into their participants' entries.
void FillEntries(const Terms& terms, const Fleet& fleet, std::span<Assignment> assignments,
                 Window& window) {
  for (size_t i = 0; i < window.entries.size(); ++i) {
    const auto provers = assignments.first(fleet.participants[i].links.size());
    assignments = assignments.subspan(provers.size());
    Entry& entry = window.entries[i];
    for (Assignment& prover : provers) {
      AddDelivery(prover, entry);
      prover.filter.proofs.clear();
    }
    entry.proofs = DistinctProofs(entry.proofs);
    entry.delivered = std::ssize(entry.proofs);
    entry.digest = DigestOf(entry.proofs);
    SetSeconds(terms, LengthOf(terms, window), provers, entry);
  }
}

}  // namespace

Terms TermsOf(const WindowPlan& plan, const Fleet& fleet) {
  return {.shape = plan.shape,
          .profile = plan.profile,
          .sample_size = plan.sample_size,
          .seconds = Seconds(plan.timing.window),
          .grace_seconds = Seconds(plan.timing.grace),
          .verifiers = fleet.panel.voters};
}

absl::StatusOr<std::string> FreshBlockHash(const WindowPlan& plan) {
  while (true) {
    SP_ASSIGN_OR_RETURN(const std::string first, FreshSeed());
    SP_ASSIGN_OR_RETURN(const std::string second, FreshSeed());
    if (plan.profile != Profile::kSealed || ClosesTheLeak(first + second, plan.shape.vocab_size)) {
      return first + second;
    }
  }
}

absl::StatusOr<std::vector<Assignment>> GatherWindow(
    const WindowPlan& plan, const Fleet& fleet, const SigningKey& key, Window& window,
    const std::function<void(Milestone)>& publish) {
  const Terms terms = TermsOf(plan, fleet);
  if (plan.timing.interrupted()) return absl::CancelledError("interrupted");
  SP_ASSIGN_OR_RETURN(const std::vector<std::string> seeds, CommitToSeeds(terms, key, window));
  std::vector<Assignment> assignments = Assign(terms, window, fleet, plan.max_proofs);
  for (Assignment& prover : assignments) {
    prover.recheck = plan.recheck;
    if (!plan.own_max_proofs.empty()) *prover.filter.room = plan.own_max_proofs[prover.participant];
  }
  // Work can begin as soon as the block hash is published, so the window opens first.
  Schedule schedule(plan.timing);
  window.start_time = absl::FormatTime(kTimeFormat, absl::Now(), absl::UTCTimeZone());
  if (publish) publish(Milestone::kCommitted);

  window.window_seconds = Seconds(GatherProofs(assignments, schedule, plan.timing));
  window.interrupted = schedule.length() < plan.timing.window;
  window.paused_seconds = Seconds(schedule.paused());
  window.start_skew_seconds = Seconds(StartSkew(assignments));
  ExplainDisplaced(assignments);
  FillEntries(terms, fleet, assignments, window);
  if (publish) publish(Milestone::kClosed);

  for (size_t i = 0; i < seeds.size(); ++i) window.entries[i].seed = seeds[i];
  return assignments;
}

void JudgeWindow(const Terms& terms, const Panel& panel, const Timing& timing, Window& window) {
  std::vector<VerifyRequest> requests;
  for (Entry& entry : window.entries) {
    VerifyRequest request = SampleRequest(terms, window, entry);
    entry.sample_digest = DigestOf(request.proofs);
    if (!entry.proofs.empty()) requests.push_back(std::move(request));
  }
  // The ballot knows only the participants that have proofs.
  Timing ballot_timing = timing;
  // The interruption that has cut the window short does not also end its ballot.
  if (timing.interrupted()) {
    Warn("interrupted: verifying what has been measured; interrupt again to quit without it");
    ballot_timing.interrupted = [] { return false; };
  }
  ballot_timing.progress = [&](const Activity& ballot) {
    Activity all = {ballot.step, ballot.elapsed, {}};
    auto asked = ballot.participants.begin();
    for (const Entry& entry : window.entries) {
      all.participants.push_back({.proofs = std::ssize(entry.proofs),
                                  .awaited = !entry.proofs.empty() && asked++->awaited});
    }
    timing.progress(all);
  };
  auto votes = CollectVotes(requests, panel, ballot_timing);
  auto next = votes.begin();
  for (Entry& entry : window.entries) {
    if (!entry.proofs.empty()) entry.votes = std::move(*next++);
    entry.verdict = Majority(entry.votes, terms.verifiers);
    entry.weight = WeightOf(entry);
    if (KeepsOnlyItsSample(terms, entry)) entry.proofs = SampleRequest(terms, window, entry).proofs;
  }
}

absl::StatusOr<std::vector<Assignment>> RunWindow(const WindowPlan& plan, const Fleet& fleet,
                                                  const SigningKey& key, Window& window,
                                                  const std::function<void(Milestone)>& publish) {
  auto assignments = GatherWindow(plan, fleet, key, window, publish);
  if (assignments.ok()) JudgeWindow(TermsOf(plan, fleet), fleet.panel, plan.timing, window);
  return assignments;
}

}  // namespace spherepow::fleet
