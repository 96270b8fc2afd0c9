// The verifier's queue of jobs. Callers wait for their jobs, and devices work on the jobs in turns.
// A claim is a proof that is still to be checked. A claim is settled once its recomputed distance
// is final.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <functional>
#include <list>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "common/base/mutex.h"
#include "common/engine/engine.h"
#include "verifier/tiers.h"

namespace spherepow {

struct JobSpec {
  enum class Kind {
    kRecompute,  // All devices share the work of recomputing the claims.
    kConfirm,    // One device computes the claims again, from freshly generated weights.
    kPreload,    // Every device loads the model, and no nonce is computed.
  };

  Kind kind = Kind::kRecompute;
  ModelSpec model;
  std::string public_key = {};
  std::vector<Proof> claims = {};
  bool expects_equal_bits = false;
  // For kConfirm, `first_device` is the device whose results are to be confirmed. The job goes to a
  // different device if possible.
  int first_device = -1;
};

class Job {
 public:
  struct Result {
    double distance = 0;
    int device = -1;
  };

  explicit Job(JobSpec spec) : spec_(std::move(spec)), results_(spec_.claims.size()) {}

  const JobSpec& spec() const { return spec_; }
  int tier() const { return tier_; }
  bool ended() const { return ended_; }

  // There is one result for each claim, once JobQueue::Run has succeeded.
  const std::vector<Result>& results() const { return results_; }

 private:
  friend class JobQueue;

  // A DevicePart lists the indices of the claims that one device has taken and not yet settled.
  struct DevicePart {
    std::vector<size_t> computing;
    std::vector<size_t> unchecked;
    bool left = false;  // True once the device will do no more for the job.
  };

  const JobSpec spec_;
  const int tier_ = TierOf(spec_.model.shape);
  std::atomic<bool> ended_ = false;
  // The queue's mutex guards the members below.
  CondVar changed_;
  std::vector<Result> results_;
  std::deque<size_t> waiting_;  // The indices of the claims that no device has taken.
  std::vector<DevicePart> parts_;
  int64_t settled_ = 0;
  int confirmer_ = -1;  // For kConfirm, the one device that has begun the job.
  // `shortfall_` is the status with which the job ends once no device is left to work on the job.
  // That status is usually an error. For a preload, it becomes absl::OkStatus() as soon as one
  // device has loaded the model.
  absl::Status shortfall_ = absl::UnavailableError("no device could take the work");
  absl::Status outcome_;
};

// A JobQueue is thread-safe. Devices are numbered from 0, and start out of service.
class JobQueue {
 public:
  // A Share lists the nonces that a device has taken. The device must deliver a result for each of
  // them, unless Leave or SetInService is called first.
  struct Share {
    std::vector<int64_t> nonces;
    std::vector<int64_t> upcoming;  // The nonces that the device will likely take next.
  };

  explicit JobQueue(int devices) : devices_(devices, Standing::kOutOfService) {}

  // Run queues the job and waits until it ends. Run calls `poll` every few milliseconds with the
  // number of results so far. If `poll` returns an error, the job ends.
  absl::Status Run(const std::shared_ptr<Job>& job,
                   const std::function<absl::Status(int64_t)>& poll);
  // Close ends all present and future jobs with `reason`.
  void Close(const absl::Status& reason);

  // SetInService puts a device in or out of service. In both cases, the device's unsettled claims
  // go back to the queue.
  void SetInService(int device, bool in_service);
  // Suspect marks a device as possibly faulty. The device gets no more turns, and its results are
  // ignored, until SetInService is called again.
  void Suspect(int device);
  // A device is trusted if it is in service and not suspected.
  bool IsTrusted(int device) const;

  // NextTurn looks at the jobs in `tiers` that have work for the device, and returns the job that
  // has waited longest. If there is no such job, NextTurn waits if `wait` is true, and otherwise
  // returns null. NextTurn always returns null for a device that is not trusted.
  std::shared_ptr<Job> NextTurn(int device, TierRange tiers, bool wait);
  // EndTurn moves `job` back in the queue, behind any jobs that arrived during the turn.
  void EndTurn(const std::shared_ptr<Job>& job);

  // Available returns how many of the job's nonces the device could take now.
  int64_t Available(const Job& job, int device) const;
  // WantsModel returns whether a model that is being loaded for `job` is still worth having.
  bool WantsModel(const Job& job) const;

  Share Take(Job& job, int device, int64_t room, int64_t next_room);
  // Deliver records the distances of the device's last share. A distance that equals the claimed
  // distance bit for bit is settled at once, since a faulty device would not match by chance. Any
  // other distance must wait until the device has passed a health check. Deliver returns true if
  // any distance is waiting.
  bool Deliver(Job& job, int device, std::span<const double> distances);
  // NoteCheckPassed settles the distances that were waiting for this device's check.
  void NoteCheckPassed(Job& job, int device);
  // Leave says that the device will do no more for the job. `status` says why the device cannot
  // help. If the device has finished a preload, pass absl::OkStatus().
  void Leave(Job& job, int device, const absl::Status& status);

 private:
  enum class Standing { kOutOfService, kSuspected, kTrusted };

  int CountHelpers(const Job& job) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  bool HasWork(const Job& job, int device) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Reclaim(Job& job, int device) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Settle(Job& job, int64_t results) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void End(Job& job, const absl::Status& outcome) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  mutable Mutex mutex_;
  CondVar changed_;
  std::vector<Standing> devices_ ABSL_GUARDED_BY(mutex_);
  // The jobs are in the order of their turns.
  std::list<std::shared_ptr<Job>> jobs_ ABSL_GUARDED_BY(mutex_);
  absl::Status closed_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace spherepow
