#include "common/device/guarded_model.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_format.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"
#include "common/device/work_estimate.h"
#include "common/protocol/proofs.h"

namespace spherepow {
namespace {

// Two unit vectors are at most 2 apart; rounding may add a little.
constexpr double kLargestDistance = 2 + 1e-9;

// A batch may take this many times as long as the last, as when another program shares the device.
constexpr int kLargestSlowdown = 4;

// A short batch takes about this long, which is what a stop waits for a batch.
constexpr absl::Duration kShortBatchTime = absl::Seconds(2);
// Every batch reads all the weights, so fewer nonces than this would spend most of their time on
// that.
constexpr int64_t kFewestNoncesInABatch = 16;

// A batch is long if the check interval holds at most this many. By default that is from 25 ms on.
constexpr int kLongBatchesPerInterval = 40;
// A check is cheap if its batch takes this many times as long.
constexpr int kWorkPerCheapCheck = 100;

}  // namespace

bool IsDeviceFault(const absl::Status& status) {
  return absl::IsInternal(status) || absl::IsDataLoss(status) || absl::IsUnknown(status);
}

absl::StatusOr<std::unique_ptr<GuardedModel>> GuardedModel::Load(
    const Engine& engine, const ModelSpec& spec, const LoadOptions& options, const Clock& clock,
    Watchdog& watchdog, absl::Duration check_interval) {
  const absl::Duration nonce_time = SlowestNonceTime(spec.shape, engine.info().traits.speed);
  const Watchdog::Call call(watchdog, nonce_time);
  const absl::Time start = clock.Now();
  SP_ASSIGN_OR_RETURN(std::unique_ptr<Model> model, engine.Load(spec, options));
  const double tolerance =
      engine.info().traits.exact ? 0 : 2 * kNetworkToleranceSigmas * spec.shape.sigma();
  std::unique_ptr<GuardedModel> guarded(
      new GuardedModel(std::move(model), tolerance, clock, watchdog, check_interval));
  guarded->load_time_ = clock.Now() - start;
  guarded->longest_nonce_time_ = nonce_time;
  return guarded;
}

GuardedModel::GuardedModel(std::unique_ptr<Model> model, double tolerance, const Clock& clock,
                           Watchdog& watchdog, absl::Duration check_interval)
    : model_(std::move(model)),
      info_(model_->info()),
      tolerance_(tolerance),
      clock_(clock),
      watchdog_(watchdog),
      check_interval_(check_interval) {}

GuardedModel::~GuardedModel() {
  const Watchdog::Call call(watchdog_);
  model_.reset();
}

int64_t GuardedModel::Room(int64_t batch_size, bool with_check) {
  return std::max<int64_t>(1, batch_size - (with_check ? 1 : 0));
}

void GuardedModel::KeepBatchesShort() {
  short_batch_size_ = kFewestNoncesInABatch;  // No nonce has been timed yet.
}

void GuardedModel::SizeBatchAfter(int64_t batches) {
  const auto size_after = [&](int64_t done) {
    const int64_t doublings = std::min<int64_t>(done / kBatchesPerDoubling, info_.doublings);
    return std::min(info_.batch_size << doublings, short_batch_size_.value_or(INT64_MAX));
  };
  batch_size_ = size_after(batches);
  next_batch_size_ = size_after(batches + 1);
}

void GuardedModel::PlanChecks(absl::Duration nonce_time) {
  const absl::Duration batch_time = nonce_time * batch_size_;
  const absl::Duration check_time = nonce_time + checksum_time_;
  const absl::Duration interval = std::max(check_interval_, kWorkPerCheck * check_time);
  const bool check_each_batch =
      batch_time >= check_interval_ / kLongBatchesPerInterval &&
      batch_time >= check_time * (stop_is_near_ ? kWorkPerCheck : kWorkPerCheapCheck);
  if (short_batch_size_) {
    const double nonces = std::ceil(absl::FDivDuration(kShortBatchTime, nonce_time));
    const double fitting = std::min(nonces, static_cast<double>(info_.batch_size));
    short_batch_size_ = std::max(static_cast<int64_t>(fitting), kFewestNoncesInABatch);
  }
  check_this_batch_ = check_next_batch_;
  // A check comes at the end of its batch.
  check_next_batch_ =
      check_each_batch ||
      (check_this_batch_ ? batch_time : work_since_check_ + 2 * batch_time) >= interval;
}

absl::StatusOr<GuardedModel::Result> GuardedModel::Compute(const Batch& batch) {
  SP_RETURN_IF_ERROR(fault_);
  if (batch.nonces.empty()) return absl::InvalidArgumentError("a batch needs a nonce");
  const bool check = batch.force_check || check_this_batch_;
  const bool can_ride = !witness_ || witness_->public_key == batch.public_key;
  const int64_t witness = witness_ ? witness_->result.nonce : batch.nonces.front();
  std::vector<int64_t> nonces(batch.nonces.begin(), batch.nonces.end());
  if (check && can_ride) nonces.push_back(witness);
  std::vector<int64_t> upcoming(batch.upcoming.begin(), batch.upcoming.end());
  if (check_next_batch_ && !upcoming.empty() && (check || can_ride)) {
    upcoming.push_back(check ? nonces.front() : witness);
  }

  const absl::Time start = clock_.Now();
  SP_ASSIGN_OR_RETURN(std::vector<double> distances, Evaluate({.public_key = batch.public_key,
                                                               .nonces = nonces,
                                                               .upcoming = upcoming,
                                                               .cancelled = batch.cancelled}));
  const absl::Duration elapsed = clock_.Now() - start;
  work_since_check_ += elapsed;
  has_unchecked_work_ = true;

  Witness first{batch.public_key, {nonces.front(), distances.front()}};
  if (!witness_) witness_ = first;
  if (check) {
    SP_RETURN_IF_ERROR(can_ride ? FinishCheck(distances.back()) : Check(batch.cancelled));
    distances.resize(batch.nonces.size());
    // It has just been vouched for, and is under the key that the next batch is likely to have.
    witness_ = std::move(first);
  }
  PlanChecks(elapsed / std::ssize(nonces));
  return Result{std::move(distances), check};
}

absl::Status GuardedModel::Check(const CancelCheck& cancelled) {
  if (!fault_.ok() || !has_unchecked_work_) return fault_;
  SP_ASSIGN_OR_RETURN(const std::vector<double> distances,
                      Evaluate({.public_key = witness_->public_key,
                                .nonces = {&witness_->result.nonce, 1},
                                .cancelled = cancelled}));
  return FinishCheck(distances.front());
}

absl::StatusOr<std::vector<double>> GuardedModel::Evaluate(const Request& request) {
  const int64_t count = std::ssize(request.nonces);
  const Watchdog::Call call(watchdog_, longest_nonce_time_ * std::max(count, timed_nonces_));
  const absl::Time start = clock_.Now();
  const absl::StatusOr<std::vector<Evaluation>> results = model_->Evaluate(request);
  if (!results.ok()) return Remember(results.status());
  longest_nonce_time_ = kLargestSlowdown * (clock_.Now() - start) / count;
  timed_nonces_ = count;
  if (results->size() != request.nonces.size()) {
    return Remember(absl::InternalError(absl::StrFormat("the device gave %d results for %d nonces",
                                                        results->size(), request.nonces.size())));
  }
  std::vector<double> distances;
  for (const Evaluation& result : *results) {
    if (!(result.distance >= 0 && result.distance <= kLargestDistance)) {
      return Remember(absl::DataLossError(
          absl::StrFormat("the device gave the distance %s for nonce %d",
                          ShortestDecimal(result.distance), request.nonces[distances.size()])));
    }
    distances.push_back(result.distance);
  }
  return distances;
}

absl::Status GuardedModel::FinishCheck(double recomputed) {
  const Proof& earlier = witness_->result;
  if (std::abs(recomputed - earlier.distance) > tolerance_) {
    return Remember(absl::DataLossError(
        absl::StrFormat("the device gave nonce %d the distance %s, and later %s", earlier.nonce,
                        ShortestDecimal(earlier.distance), ShortestDecimal(recomputed))));
  }
  const absl::Time start = clock_.Now();
  const Watchdog::Call call(watchdog_, longest_nonce_time_);
  SP_RETURN_IF_ERROR(Remember(model_->CheckWeights()));
  checksum_time_ = clock_.Now() - start;
  work_since_check_ = absl::ZeroDuration();
  has_unchecked_work_ = false;
  return absl::OkStatus();
}

absl::Status GuardedModel::Remember(absl::Status status) {
  if (IsDeviceFault(status)) fault_ = status;
  return status;
}

}  // namespace spherepow
