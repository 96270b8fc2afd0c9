// A MemoryHold is one proof of memory on a prover (docs/memory.md). Each device fills its memory
// with a data set, and holds it there. The devices then walk a chain: they do random reads from
// their data sets together, in short steps called links.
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

// A MemoryHold is thread-safe. It has no thread of its own. Instead, each device's thread calls
// Serve.
//
// A `device` argument is an index into all of the prover's devices. A `card` argument is an index
// into only those devices that take part. For example, if device 0 drops out, device 1 becomes card
// 0.
class MemoryHold {
 public:
  using OpenWalker = std::function<absl::StatusOr<std::unique_ptr<memory::Walker>>()>;

  // `memory_limit` is the largest size of a data set in bytes, or 0 for no limit. `clock` must
  // outlive the hold.
  MemoryHold(std::string id, HoldRequest request, size_t devices, int64_t memory_limit,
             const Clock& clock);

  const std::string& id() const { return id_; }
  // `news` is notified whenever a device becomes ready or leaves, and when the hold ends.
  const Wakeup& news() const { return news_; }

  // The next two methods are for the devices.

  // Serve does one device's part of the proof. Serve returns when the hold has ended or the device
  // cannot take part. It frees the data set before it returns. An error means that the device is
  // faulty.
  absl::Status Serve(size_t device, const OpenWalker& open, Watchdog& watchdog);
  // Excuse drops a device from the proof, and records why. Only the first reason is kept.
  void Excuse(size_t device, Obstacle obstacle, std::string_view problem);

  // The remaining methods serve the client's calls.

  // Held returns what each device holds. It returns std::nullopt until every device has made its
  // data set or has been excused.
  std::optional<std::vector<HeldMemory>> Held() const;
  // Walk starts the chain. It returns FailedPrecondition if the data sets are not ready, if the
  // chain was already started, or if the hold has ended.
  absl::Status Walk(const WalkRequest& request);
  // Links returns the next few finished links, beginning at link `first`. Call it only after Walk
  // has succeeded.
  WalkReply Links(size_t first) const;

  // End ends the hold, and makes every device leave. `why` is OK for a normal end. If End is called
  // twice, the first `why` is kept.
  void End(const absl::Status& why);
  // `outcome` returns why the hold ended, or std::nullopt if it has not ended. A hold also ends by
  // itself when its duration is over.
  std::optional<absl::Status> outcome() const;
  // `deserted` is true once every device has left. No more links can then arrive, and the memory is
  // free.
  bool deserted() const;

 private:
  struct Part {
    HeldMemory held = {};
    std::optional<size_t> made_as = {};  // The data set was made for this card number.
    bool serving = false;
  };

  absl::Status TakePart(size_t device, const OpenWalker& open, Watchdog& watchdog);
  absl::StatusOr<int64_t> ItemsFor(size_t device, const memory::Walker& walker);
  // AwaitChain waits for Walk to start the chain. It returns null if the hold ends first, or if the
  // device's card number changes.
  std::shared_ptr<memory::Chain> AwaitChain(size_t device, size_t card) const;
  // IsWanted is true while the hold goes on and `device` still has the number `card`.
  bool IsWanted(size_t device, size_t card) const;

  size_t CardOf(size_t device) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  bool IsReady() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  std::optional<absl::Status> Outcome() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const std::string id_;
  const HoldRequest request_;
  const int64_t memory_limit_;
  const Clock& clock_;
  Wakeup news_;
  // `abandoned_` is set when End is called with an error. The devices then stop rechecking their
  // proofs.
  std::atomic<bool> abandoned_ = false;

  mutable Mutex mutex_;
  std::vector<Part> parts_ ABSL_GUARDED_BY(mutex_);
  absl::Time deadline_ ABSL_GUARDED_BY(mutex_);
  std::optional<absl::Status> outcome_ ABSL_GUARDED_BY(mutex_);
  std::shared_ptr<memory::Chain> chain_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace spherepow
