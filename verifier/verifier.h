// The verifier judges proofs by recomputing them (docs/security.md). It needs neither gRPC nor
// libtorch.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "common/base/mutex.h"
#include "common/protocol/verdict.h"
#include "verifier/options.h"
#include "verifier/tiers.h"

namespace spherepow {

class DeviceWorker;
class Job;
class JobQueue;

// The verifier calls `cancelled` and `progress` only on the caller's own thread.
struct CallOptions {
  absl::Time deadline = absl::InfiniteFuture();  // The deadline is on the verifier's clock.
  CancelCheck cancelled = {};
  std::function<void(int64_t recomputed, int64_t total)> progress = {};
};

// A Verifier spreads each call over all its devices. Calls of the same tier (tiers.h) take turns,
// batch by batch. A Verifier is thread-safe.
class Verifier {
 public:
  // Create runs the self-test on every device. Create fails only if every device is faulty or
  // hangs. A device that lacks the memory for the self-test does not count as faulty, and tries the
  // test again later.
  static absl::StatusOr<std::unique_ptr<Verifier>> Create(std::vector<DeviceEngines> devices,
                                                          VerifierOptions options = {});
  // No call may be in progress when the verifier is destroyed.
  ~Verifier();

  // Verify returns a verdict of honest or fraud. InvalidArgument means bad input. Any other error
  // means "could not verify", and says nothing about the proofs: ResourceExhausted (a full queue,
  // too much work, or no memory), FailedPrecondition (an unknown arithmetic), Unavailable (no
  // device, or stopping), Aborted (the verifier computed a nonce twice and got different results),
  // DeadlineExceeded or Cancelled.
  absl::StatusOr<Verdict> Verify(const VerifyRequest& request, const CallOptions& call = {});

  // Preload returns when every device that can hold the model has loaded it. Its errors are the
  // same as Verify's.
  absl::Status Preload(const ModelSpec& spec, const CallOptions& call = {});

  // Distance computes one nonce's distance, and returns it once the device has passed a health
  // check. The errors are the same as Verify's.
  absl::StatusOr<double> Distance(const Round& round, int64_t nonce, const CallOptions& call = {});

  // Drain refuses new calls, waits up to `grace` for the calls in progress, and then ends any that
  // remain.
  void Drain(absl::Duration grace);

  // `readiness` returns absl::OkStatus() while the verifier takes calls and has a device in
  // service.
  absl::Status readiness() const;
  absl::Status NeedsRestart() const { return supervisor_->NeedsRestart(); }
  VerifierStats stats() const;

  // CheckRoom checks whether the queue has room for a request with this shape and this many proofs.
  // If there is no room, CheckRoom returns the error that Verify would give. CheckRoom reserves
  // nothing. A server calls CheckRoom to avoid copying a request that would be refused.
  absl::Status CheckRoom(const Shape& shape, int64_t proofs);
  // CountBadInput counts a request that was too malformed to be passed to Verify.
  void CountBadInput();

 private:
  Verifier(std::vector<DeviceEngines> devices, VerifierOptions options);

  absl::Status RoomFor(const Shape& shape, int64_t proofs) const
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // Admit gives a call a place in the queue, and Dismiss frees that place.
  absl::Status Admit(const Shape& shape, int64_t proofs);
  void Dismiss(const Shape& shape, int64_t proofs);
  absl::Status CheckDevicesSuit(const ModelSpec& spec, Rule rule) const;
  absl::Status CheckWork(const Shape& shape, int64_t nonces) const;
  // RunAlone runs a job of at most one nonce as a call of its own.
  absl::Status RunAlone(const std::shared_ptr<Job>& job, const CallOptions& call);
  absl::StatusOr<Verdict> Decide(const VerifyRequest& request, const CallOptions& call);
  absl::Status Confirm(const VerifyRequest& request, const Verdict& verdict, const Job& first,
                       const CallOptions& call);
  absl::Status Run(const std::shared_ptr<Job>& job, const CallOptions& call);

  const std::vector<DeviceEngines> devices_;
  const VerifierOptions options_;
  const std::shared_ptr<JobQueue> queue_;
  std::vector<std::shared_ptr<DeviceWorker>> workers_;
  std::optional<Supervisor> supervisor_;

  Wakeup dismissed_;
  mutable Mutex mutex_;
  VerifierStats stats_ ABSL_GUARDED_BY(mutex_);  // `stats_.devices` is always empty.
  std::array<int64_t, kTiers> calls_by_tier_ ABSL_GUARDED_BY(mutex_) = {};
  int64_t queued_proofs_ ABSL_GUARDED_BY(mutex_) = 0;
  bool draining_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace spherepow
