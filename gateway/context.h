// What the parts of a gateway share: its options, its store and its counts.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>

#include "absl/time/time.h"
#include "common/base/clock.h"
#include "common/protocol/verdict.h"
#include "gateway/callback_policy.h"
#include "gateway/store.h"

namespace spherepow::gateway {

struct GatewayOptions {
  std::optional<Rule> rule = {};  // The default rule depends on the round's profile.
  // The margin is in σ. Its default depends on the round's shape.
  std::optional<double> margin = {};
  CallbackPolicy callbacks = {};
  absl::Duration callback_timeout = absl::Seconds(30);
  absl::Duration post_interval = absl::Milliseconds(500);
  absl::Duration resume_within = absl::Minutes(15);
  int64_t queue_size = 10'000;  // The most batches that may await a verdict.
};

// A Refusal says why a request was refused.
enum class Refusal {
  kBadRequest,
  kCallbackNotAllowed,
  kConflict,
  kInferenceNode,
  kNoRound,
  kOtherRound,
  kQueueFull,
  kStore,
  kUnknownRoute,
};
inline constexpr auto kRefusalNames =
    std::to_array<const char*>({"bad_request", "callback_not_allowed", "conflict", "inference_node",
                                "no_round", "other_round", "queue_full", "store", "unknown_route"});
static_assert(kRefusalNames.size() == static_cast<size_t>(Refusal::kUnknownRoute) + 1);

using Count = std::atomic<int64_t>;

struct CallbackCounts {
  Count acknowledged = 0;
  // How many callbacks the chain API accepted, but queued because it could not send them to the
  // chain immediately. These count as acknowledged too.
  Count queued = 0;
  Count failed = 0;
};

// These counts cover the time since the process started.
struct Counts {
  Count requests = 0;
  std::array<Count, kRefusalNames.size()> refusals = {};
  Count proofs_delivered = 0;
  Count proofs_held_back = 0;
  Count honest = 0;
  Count fraud = 0;
  Count could_not_verify = 0;
  CallbackCounts generated;
  CallbackCounts validated;
  Count prover_errors = 0;
  Count verifier_errors = 0;
  Count inference_node_errors = 0;
};

// A Context is thread-safe.
class Context {
 public:
  Context(GatewayOptions options, Store& store, const Clock& clock = RealClock())
      : options(std::move(options)), store(store), clock(clock) {}

  // BeginShutdown tells every part of the gateway to end its work where possible, and to start no
  // new work.
  void BeginShutdown();
  bool shutting_down() const { return shutting_down_; }

  // Wait returns when `done` is true, when `timeout` has passed, or at shutdown. Wait calls `done`
  // after each change of the store.
  void Wait(absl::Duration timeout, const std::function<bool()>& done) {
    WaitThroughShutdown(timeout, [&] { return shutting_down_ || done(); });
  }
  void WaitThroughShutdown(absl::Duration timeout, const std::function<bool()>& done);

  // IsModelLoaded returns whether the prover or the verifier has loaded the round's model since the
  // round began to run.
  bool IsModelLoaded(const StoredRound& round) const { return model_loaded_ == round.started; }
  void NoteModelLoaded(const StoredRound& round);

  // After a failed call to the prover or the verifier, a task pauses before it tries again.
  // NoteServiceIsBack ends all those pauses.
  void NoteServiceIsBack();
  uint64_t service_returns() const { return service_returns_; }

  const GatewayOptions options;
  Store& store;
  const Clock& clock;
  Counts counts;

 private:
  std::atomic<int64_t> model_loaded_ = 0;
  std::atomic<uint64_t> service_returns_ = 0;
  std::atomic<bool> shutting_down_ = false;
};

}  // namespace spherepow::gateway
