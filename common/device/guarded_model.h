// A model that checks its own device, so that a faulty one cannot convict its owner.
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

// A check is due after this much work...
inline constexpr absl::Duration kCheckInterval = absl::Seconds(1);
// ...or, where one nonce takes long, after this many times what a check costs.
inline constexpr int kWorkPerCheck = 8;

// A search doubles its batch after this many, if the model has room. The work that a deadline cuts
// off doubles too, and a search about this long again has earned that back.
inline constexpr int kBatchesPerDoubling = 32;

// Whether an error means that the device must leave service, and that its work since its last good
// check is void. A cancellation, bad input and a lack of memory do not.
bool IsDeviceFault(const absl::Status& status);

// A check recomputes an earlier nonce, the witness, and reads the weights' checksum. The witness
// rides in the last place of an ordinary batch; only one under another key is computed apart.
// A device that is wrong in the same way from its first nonce on passes: the self-test is for that.
// One thread at a time may call it. After a fault, every call returns that fault.
class GuardedModel {
 public:
  struct Batch {
    std::string public_key;
    std::span<const int64_t> nonces;         // At least one; room() of them for the best rate.
    std::span<const int64_t> upcoming = {};  // The next batch's, if known: next_room() of them.
    CancelCheck cancelled = {};
    bool force_check = false;  // For the last batch before a pause.
  };

  struct Result {
    std::vector<double> distances;  // One for each nonce, from 0 to 2.
    bool checked = false;           // If so, this batch and all before it count.
  };

  // The engine, the clock and the watchdog, which sees every call, must outlive the model.
  static absl::StatusOr<std::unique_ptr<GuardedModel>> Load(
      const Engine& engine, const ModelSpec& spec, const LoadOptions& options, const Clock& clock,
      Watchdog& watchdog, absl::Duration check_interval = kCheckInterval);
  ~GuardedModel();

  const ModelInfo& info() const { return info_; }
  absl::Duration load_time() const { return load_time_; }

  // From now on SizeBatchAfter keeps a batch to about two seconds or 16 nonces, whichever is more.
  // Work then counts soon after it is done.
  void KeepBatchesShort();

  // ExpectStop says whether a stop is near. Work that is unchecked at a stop must wait for the
  // batch in hand, so a long batch has its own check if that costs it at most 1%. While a stop is
  // near, that check may cost up to an eighth.
  void ExpectStop(bool soon) { stop_is_near_ = soon; }

  // How many nonces fill the next batch: one fewer than the batch size if a check will ride in it.
  int64_t room(bool force_check = false) const {
    return Room(batch_size_, force_check || check_this_batch_);
  }
  // Likewise for the batch after it. Checks are planned that far ahead.
  int64_t next_room() const { return Room(next_batch_size_, check_next_batch_); }

  // Lets the batch grow. A search calls it before each batch, with the number that it has done.
  void SizeBatchAfter(int64_t batches);
  int64_t batch_size() const { return batch_size_; }

  absl::StatusOr<Result> Compute(const Batch& batch);

  // Checks now, unless nothing was computed since the last check. If it passes, all work counts.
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
  std::optional<int64_t> short_batch_size_;  // Set while batches are kept short.
  double tolerance_;  // Between two results for one nonce: 0 for an exact engine.
  const Clock& clock_;
  Watchdog& watchdog_;
  absl::Duration check_interval_;

  absl::Duration load_time_;
  // For the watchdog: the longest that a nonce could take, in a batch of at least so many. It
  // starts as an estimate from the shape, and then follows the last batch.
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
