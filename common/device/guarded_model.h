// A model that checks its own device, so that a faulty device does not get an honest participant
// accused of fraud.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "common/base/clock.h"
#include "common/device/watchdog.h"
#include "common/engine/engine.h"

namespace spherepow {

// A check is usually due after this much work.
inline constexpr absl::Duration kCheckInterval = absl::Seconds(1);
// If a check is slow, checks are made less often. The work between two checks then takes this many
// times as long as one check.
inline constexpr int kWorkPerCheck = 8;

// A search doubles its batch size after this many batches, if the model has memory for a larger
// batch. A larger batch is faster, but loses more work when a deadline cuts it off. So batches
// start small, and grow only in a search that has already run for a while.
inline constexpr int kBatchesPerDoubling = 32;

// IsDeviceFault returns true if an error means that the device must be taken out of service, and
// that the device's work since its last good check must be discarded. The result is false for a
// cancellation, bad input or a lack of memory.
bool IsDeviceFault(const absl::Status& status);

// A GuardedModel checks its device from time to time. A check recomputes an earlier nonce, called
// the witness, and tests the weights' checksum. The witness is usually computed as the last nonce
// of an ordinary batch. It is computed separately only if its public key differs from the batch's.
//
// These checks miss a device that is wrong in the same way from its first nonce on. The self-test
// catches such a device. One thread at a time may call the model. After a fault, every call returns
// that fault.
class GuardedModel {
 public:
  struct Batch {
    std::string public_key;
    // A batch needs at least one nonce, and runs fastest with room() nonces.
    std::span<const int64_t> nonces;
    // The next batch's nonces, if they are known. There should be next_room() of them.
    std::span<const int64_t> upcoming = {};
    CancelCheck cancelled = {};
    bool force_check = false;  // Set this for the last batch before a pause.
  };

  struct Result {
    std::vector<double> distances;  // There is one distance for each nonce, from 0 to 2.
    // If true, a check has passed, so this batch and all earlier ones can be trusted.
    bool checked = false;
  };

  // The engine, the clock and the watchdog must outlive the model. The watchdog is told of every
  // call to the device.
  static absl::StatusOr<std::unique_ptr<GuardedModel>> Load(
      const Engine& engine, const ModelSpec& spec, const LoadOptions& options, const Clock& clock,
      Watchdog& watchdog, absl::Duration check_interval = kCheckInterval);
  ~GuardedModel();

  const ModelInfo& info() const { return info_; }
  absl::Duration load_time() const { return load_time_; }

  // KeepBatchesShort makes SizeBatchAfter limit each batch to about two seconds of work, so that
  // results arrive without much delay. The limit is never below 16 nonces.
  void KeepBatchesShort();

  // ExpectStop tells the model whether the round will stop soon. The model checks its device after
  // every batch if checks are cheap enough. Usually that means that a check adds at most 1% to a
  // batch's time. Near a stop, the limit rises to an eighth of a batch's time. The extra checks are
  // worthwhile, because proofs that are still unchecked at the stop would arrive late.
  void ExpectStop(bool soon) { stop_is_near_ = soon; }

  // room() is how many nonces fill the next batch. That is the batch size, or one fewer if the
  // batch will include a check's witness.
  int64_t room(bool force_check = false) const {
    return Room(batch_size_, force_check || check_this_batch_);
  }
  // next_room() is like room(), but for the batch after the next. Checks are planned that far
  // ahead.
  int64_t next_room() const { return Room(next_batch_size_, check_next_batch_); }

  // SizeBatchAfter lets the batch size grow. A search calls it before each batch, with the number
  // of batches done so far.
  void SizeBatchAfter(int64_t batches);
  int64_t batch_size() const { return batch_size_; }

  absl::StatusOr<Result> Compute(const Batch& batch);

  // Check checks the device now, unless nothing was computed since the last check. If Check returns
  // OK, all work so far can be trusted.
  absl::Status Check(const CancelCheck& cancelled = {});

 private:
  struct Witness {
    std::string public_key;
    Proof result;
  };

  GuardedModel(std::unique_ptr<Model> model, double tolerance, const Clock& clock,
               Watchdog& watchdog, absl::Duration check_interval);

  static int64_t Room(int64_t batch_size, bool with_check);
  void PlanChecks(absl::Duration nonce_time);
  absl::StatusOr<std::vector<double>> Evaluate(const Request& request);
  absl::Status FinishCheck(double recomputed);
  absl::Status Remember(absl::Status status);

  std::unique_ptr<Model> model_;
  ModelInfo info_;
  int64_t batch_size_ = info_.batch_size;
  int64_t next_batch_size_ = info_.batch_size;
  std::optional<int64_t> short_batch_size_;  // This is set while batches are kept short.
  double tolerance_;  // How far two results for one nonce may differ. It is 0 for an exact engine.
  const Clock& clock_;
  Watchdog& watchdog_;
  absl::Duration check_interval_;

  absl::Duration load_time_;
  // The watchdog allows a batch longest_nonce_time_ for each of its nonces. A batch with fewer than
  // timed_nonces_ nonces gets the time for timed_nonces_. At first, longest_nonce_time_ is
  // estimated from the shape. After that, both members are set from the latest batch.
  absl::Duration longest_nonce_time_;
  int64_t timed_nonces_ = 1;

  absl::Status fault_;
  std::optional<Witness> witness_;
  bool has_unchecked_work_ = false;
  absl::Duration work_since_check_;  // Idle time does not count.
  absl::Duration checksum_time_;
  bool stop_is_near_ = false;
  bool check_this_batch_ = false;
  bool check_next_batch_ = false;
};

}  // namespace spherepow
