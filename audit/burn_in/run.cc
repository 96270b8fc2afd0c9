#include "audit/burn_in/run.h"

#include <algorithm>
#include <future>

#include "audit/burn_in/keeping.h"
#include "common/base/status_macros.h"
#include "common/base/version.h"
#include "common/base/warning.h"
#include "common/files/json.h"
#include "fleet/warm_up.h"

namespace spherepow::audit {
namespace {

// Verifies each window and adds it to the record. One thread at a time may call it.
class Bookkeeper {
 public:
  Bookkeeper(const BurnInPlan& plan, const fleet::Panel& panel, const fleet::SigningKey& key)
      : plan_(plan), quiet_(plan.audit), panel_(panel), key_(key) {
    // A window that has been measured is verified to its end, even after an interruption.
    quiet_.window.timing.interrupted = [] { return false; };
    quiet_.window.timing.progress = [](const fleet::Activity&) {};
    quiet_.window.timing.clock = &RealClock();
    quiet_.memory.progress = [](const std::string&) {};
    record_.signer = key.public_key().Hex();
    record_.version = Version();
    record_.asked_seconds = absl::ToDoubleSeconds(plan.length);
  }

  // `elapsed` is the time from the burn-in's start to the window's end.
  absl::Status Add(MeasuredAudit measured, absl::Duration elapsed) {
    SP_ASSIGN_OR_RETURN(const Audit window, SettleAudit(quiet_, panel_, key_, std::move(measured)));
    // A window that was cut short is often undecided, which must not count against a host.
    const bool has_failure = std::ranges::any_of(
        window.hosts, [](const Host& host) { return IsFailure(host.finding.result); });
    if (window.interrupted() && !has_failure && !record_.hosts.empty()) return absl::OkStatus();
    AddWindow(window, record_);
    record_.seconds = absl::ToDoubleSeconds(elapsed);
    record_.finished = elapsed >= plan_.length && !window.interrupted();
    plan_.judged(window, record_);
    return record_.finished || elapsed < next_checkpoint_ ? absl::OkStatus() : Checkpoint(elapsed);
  }

  absl::StatusOr<BurnIn> Finish() {
    if (record_.hosts.empty()) return absl::CancelledError("interrupted");
    SP_RETURN_IF_ERROR(SignWithExtracts(key_, record_));
    return std::move(record_);
  }

 private:
  // A large fleet's record is saved less often, so that saving takes at most 5% of the time.
  absl::Status Checkpoint(absl::Duration elapsed) {
    const absl::Time start = RealClock().Now();
    SP_RETURN_IF_ERROR(SignWithExtracts(key_, record_));
    plan_.checkpoint(record_);
    next_checkpoint_ = elapsed + std::max(absl::Minutes(1), 20 * (RealClock().Now() - start));
    return absl::OkStatus();
  }

  const BurnInPlan& plan_;
  AuditPlan quiet_;
  const fleet::Panel& panel_;
  const fleet::SigningKey& key_;
  BurnIn record_;
  absl::Duration next_checkpoint_;
};

bool HasEnded(const std::future<absl::Status>& work) {
  return !work.valid() || work.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

absl::Status AwaitEnd(std::future<absl::Status>& work) {
  return work.valid() ? work.get() : absl::OkStatus();
}

}  // namespace

absl::Duration ShortestWindow(absl::Duration length, std::span<const Host> hosts) {
  // One card's figures in one window are about 20 values of JSON. A host may have more cards than
  // are claimed, and the kept windows need room too.
  constexpr int64_t kMostFigures = kMaxJsonValues / 25;
  constexpr int64_t kMostWindows = 10'000;
  int64_t cards = 0;
  for (const Host& host : hosts) cards += std::max<int64_t>(host.claim.card_count(), 8);
  return length / std::clamp<int64_t>(kMostFigures / cards, 1, kMostWindows);
}

absl::StatusOr<BurnIn> RunBurnIn(BurnInPlan plan, const fleet::Fleet& fleet,
                                 const fleet::SigningKey& key) {
  const fleet::Timing& timing = plan.audit.window.timing;
  plan.audit.burn_in_windows = plan.length / timing.window + 1;
  const absl::Time start = timing.clock->Now();
  const auto elapsed = [&] { return timing.clock->Now() - start; };
  Bookkeeper bookkeeper(plan, fleet.panel, key);
  std::future<absl::Status> judging;
  for (int64_t number = 1; !timing.interrupted(); ++number) {
    const absl::Duration began = elapsed();
    plan.began(number, plan.length - began);
    absl::StatusOr<MeasuredAudit> measured = MeasureAudit(plan.audit, fleet, key);
    if (absl::IsCancelled(measured.status())) break;
    SP_RETURN_IF_ERROR(measured.status());
    const Audit& window = measured->audit;
    const bool hopeless = number == 1 && std::ranges::all_of(window.hosts, [](const Host& host) {
                            return host.cards.empty();
                          });
    // A window closes early if every host is down. The next one still waits for its turn, or an
    // outage would count as many windows.
    const auto may_go_on = [&] {
      return hopeless || timing.interrupted() ||
             (elapsed() >= began + timing.window &&
              (HasEnded(judging) || elapsed() >= plan.length));
    };
    KeepBusy(window.evidence.terms, window.window().block_hash, fleet, timing, may_go_on);
    SP_RETURN_IF_ERROR(AwaitEnd(judging));
    const absl::Duration ended = elapsed();
    judging =
        std::async(std::launch::async, &Bookkeeper::Add, &bookkeeper, *std::move(measured), ended);
    if (plan.shares_processor) judging.wait();
    if (hopeless || ended >= plan.length) break;
  }
  if (timing.interrupted() && !HasEnded(judging))
    Warn("interrupted: verifying what has been measured; interrupt again to quit without it");
  SP_RETURN_IF_ERROR(AwaitEnd(judging));
  return bookkeeper.Finish();
}

}  // namespace spherepow::audit
