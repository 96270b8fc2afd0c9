#include "audit/burn_in/run.h"

#include <algorithm>
#include <future>

#include "absl/strings/str_cat.h"
#include "audit/burn_in/finding.h"
#include "audit/burn_in/keeping.h"
#include "audit/inventory.h"
#include "common/base/mutex.h"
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
    AddWindow(window, record_);
    record_.seconds = absl::ToDoubleSeconds(elapsed);
    record_.finished = elapsed >= plan_.length && !window.interrupted();
    plan_.judged(window, record_);
    return record_.finished || elapsed < next_checkpoint_ ? absl::OkStatus() : Checkpoint(elapsed);
  }

  // Whether one more window could make a host pass, as after an outage in the last window.
  bool WantsAnotherWindow() const {
    return std::ranges::any_of(record_.hosts, [](const BurnInHost& host) {
      return TallyOfHost(host.history, host.kept.front().audit.hosts[0].claim).lacks_last_pass;
    });
  }

  // `end` says why the windows ended. An error of ours must not lose the windows before it.
  absl::StatusOr<BurnIn> Finish(const absl::Status& end) {
    if (record_.hosts.empty()) return end.ok() ? absl::CancelledError("interrupted") : end;
    if (!end.ok() && !absl::IsCancelled(end))
      Warn(absl::StrCat("the burn-in ends early: ", end.message()));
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

// A stopwatch that stands still while this process is suspended, as when a laptop's lid is closed.
// The provers stop within a window of that, so the time is not part of the burn-in. The watch must
// be read often: a longer time between two readings counts only as kLongestGap. Thread-safe.
class Stopwatch {
 public:
  explicit Stopwatch(const Clock& clock) : clock_(clock), last_(clock.Now()) {}

  absl::Duration Read() {
    const MutexLock lock(mutex_);
    const absl::Time now = clock_.Now();
    return elapsed_ += std::min(now - std::exchange(last_, now), kLongestGap);
  }

 private:
  static constexpr absl::Duration kLongestGap = absl::Seconds(30);

  const Clock& clock_;
  Mutex mutex_;
  absl::Time last_ ABSL_GUARDED_BY(mutex_);
  absl::Duration elapsed_ ABSL_GUARDED_BY(mutex_);
};

bool HasEnded(const std::future<absl::Status>& work) {
  return !work.valid() || work.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

absl::Status AwaitEnd(std::future<absl::Status>& work) {
  return work.valid() ? work.get() : absl::OkStatus();
}

// Runs the windows. While one is measured, `judging` verifies the one before it.
absl::Status RunWindows(const BurnInPlan& plan, const fleet::Fleet& fleet,
                        const fleet::SigningKey& key, Stopwatch& watch, Bookkeeper& bookkeeper,
                        std::future<absl::Status>& judging) {
  const fleet::Timing& timing = plan.audit.window.timing;
  bool is_extra = false;
  for (int64_t number = 1; !timing.interrupted(); ++number) {
    const absl::Duration began = watch.Read();
    plan.began(number, std::max(plan.length - began, absl::ZeroDuration()));
    SP_ASSIGN_OR_RETURN(MeasuredAudit measured, MeasureAudit(plan.audit, fleet, key));
    const Audit& window = measured.audit;
    const bool hopeless = number == 1 && std::ranges::all_of(window.hosts, [](const Host& host) {
                            return host.cards.empty();
                          });
    // A window closes early if every host is down. The next one still waits for its turn, or an
    // outage would count as many windows. It waits longer if the hosts have more cards than
    // planned.
    const absl::Duration next =
        began + std::max(timing.window, ShortestWindow(plan.length, window.hosts));
    const auto may_go_on = [&] {
      return hopeless || timing.interrupted() ||
             (watch.Read() >= next && (HasEnded(judging) || watch.Read() >= plan.length));
    };
    MarkFaults(
        KeepBusy(window.evidence.terms, window.window().block_hash, fleet, timing, may_go_on),
        measured.cards, measured.audit);
    const bool is_shared = std::ranges::any_of(window.hosts, [&](const Host& host) {
      return std::ranges::any_of(host.devices, plan.shares_verifier);
    });
    SP_RETURN_IF_ERROR(AwaitEnd(judging));
    const absl::Duration ended = watch.Read();
    judging =
        std::async(std::launch::async, &Bookkeeper::Add, &bookkeeper, std::move(measured), ended);
    if (is_shared) judging.wait();
    if (hopeless || is_extra) break;
    if (ended < plan.length || timing.interrupted()) continue;
    SP_RETURN_IF_ERROR(AwaitEnd(judging));
    is_extra = bookkeeper.WantsAnotherWindow();
    if (!is_extra) break;
  }
  return absl::OkStatus();
}

}  // namespace

absl::Duration ShortestWindow(absl::Duration length, std::span<const Host> hosts) {
  // One card's figures in one window are about 20 values of JSON. The kept windows need room too.
  constexpr int64_t kMostFigures = kMaxJsonValues / 25;
  constexpr int64_t kMostWindows = 10'000;
  int64_t cards = 0;
  for (const Host& host : hosts)
    cards += std::max<int64_t>({host.claim.card_count(), std::ssize(host.cards), 8});
  return length / std::clamp<int64_t>(kMostFigures / cards, 1, kMostWindows);
}

absl::StatusOr<BurnIn> RunBurnIn(BurnInPlan plan, const fleet::Fleet& fleet,
                                 const fleet::SigningKey& key) {
  fleet::Timing& timing = plan.audit.window.timing;
  // One window may be left over at the end, and one more may follow that.
  plan.audit.burn_in_windows = plan.length / timing.window + 2;
  Stopwatch watch(*timing.clock);
  // Every wait asks this several times a second, which keeps the watch running.
  timing.interrupted = [&watch, interrupted = timing.interrupted] {
    watch.Read();
    return interrupted();
  };
  Bookkeeper bookkeeper(plan, fleet.panel, key);
  std::future<absl::Status> judging;
  absl::Status end = RunWindows(plan, fleet, key, watch, bookkeeper, judging);
  if (timing.interrupted() && !HasEnded(judging))
    Warn("interrupted: verifying what has been measured; interrupt again to quit without it");
  end.Update(AwaitEnd(judging));
  return bookkeeper.Finish(end);
}

}  // namespace spherepow::audit
