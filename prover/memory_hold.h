// One proof of memory on a prover: its devices make their data sets, hold them, and walk one chain
// (docs/memory.md).
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/api/memory_api.h"
#include "common/base/clock.h"
#include "common/base/mutex.h"
#include "common/device/watchdog.h"
#include "common/memory/chain.h"

namespace spherepow {

// A hold has no thread: each device's own runs Serve. Devices are numbered as the prover lists
// them, and cards as the plan does, which leaves out the devices without a data set. Thread-safe.
class MemoryHold {
 public:
  using OpenWalker = std::function<absl::StatusOr<std::unique_ptr<memory::Walker>>()>;

  // A `memory_limit` above 0 bounds each data set. The clock must outlive the hold.
  MemoryHold(std::string id, HoldRequest request, size_t devices, int64_t memory_limit,
             const Clock& clock);

  const std::string& id() const { return id_; }
  // Notified whenever a device is ready or leaves, and when the hold ends.
  const Wakeup& news() const { return news_; }

  // For the devices.

  // Serve returns when the hold has ended or the device can take no part, and has freed the data
  // set by then. An error is a fault of the device.
  absl::Status Serve(size_t device, const OpenWalker& open, Watchdog& watchdog);
  // Notes that a device takes no part, or no further part. Only the first cause is kept.
  void Excuse(size_t device, Obstacle obstacle, std::string_view problem);

  // For the calls.

  // What each device holds, once every device has its data set or is excused.
  std::optional<std::vector<HeldMemory>> Held() const;
  // Starts the chain. FailedPrecondition unless the data sets are held and have not been walked.
  absl::Status Walk(const WalkRequest& request);
  // The next few links from `first` on, in a chain that has been started.
  WalkReply Links(size_t first) const;

  // Makes every device leave. `why` is OK if the hold has run its course. The first call decides.
  void End(const absl::Status& why);
  // Why the hold has ended, if it has. It ends by itself when its time is up.
  std::optional<absl::Status> outcome() const;
  // Whether every device has left, so that the chain has all its links and the memory is free.
  bool deserted() const;

 private:
  struct Part {
    HeldMemory held = {};
    std::optional<size_t> made_as = {};  // The card as which its data set was made.
    bool serving = false;
  };

  absl::Status TakePart(size_t device, const OpenWalker& open, Watchdog& watchdog);
  absl::StatusOr<int64_t> ItemsFor(size_t device, const memory::Walker& walker);
  // AwaitChain returns null if the hold ends, or the device's number as a card changes, first.
  std::shared_ptr<memory::Chain> AwaitChain(size_t device, size_t card) const;
  // Whether the device should go on as this card.
  bool IsWanted(size_t device, size_t card) const;

  size_t CardOf(size_t device) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  bool IsReady() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  std::optional<absl::Status> Outcome() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const std::string id_;
  const HoldRequest request_;
  const int64_t memory_limit_;
  const Clock& clock_;
  Wakeup news_;
  std::atomic<bool> abandoned_ = false;  // Whether End got an error, which cuts a recheck short.

  mutable Mutex mutex_;
  std::vector<Part> parts_ ABSL_GUARDED_BY(mutex_);
  absl::Time deadline_ ABSL_GUARDED_BY(mutex_);
  std::optional<absl::Status> outcome_ ABSL_GUARDED_BY(mutex_);
  std::shared_ptr<memory::Chain> chain_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace spherepow
