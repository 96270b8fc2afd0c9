// The cache of the models that are loaded on one of a verifier's devices. The device has a thread
// for each tier, and those threads share the cache.
#pragma once

#include <functional>
#include <list>
#include <memory>
#include <set>
#include <utility>

#include "common/base/mutex.h"
#include "common/device/guarded_model.h"
#include "verifier/job_queue.h"

namespace spherepow {

struct CachedModel {
  ModelSpec spec;
  // `confirms` is usually null. Otherwise it is a job that confirms earlier results by computing
  // them again, and this model was generated afresh for that job alone.
  std::shared_ptr<Job> confirms = {};
  std::unique_ptr<GuardedModel> model = {};
  // Each of these jobs has results from this model that await the device's next health check.
  std::set<std::shared_ptr<Job>> awaiting_check = {};
  // Whether the self-test has passed since the model's first batch. Until the self-test has passed,
  // a health check shows only that the device repeats its own results, not that they are right.
  bool self_tested = false;
};

// A thread borrows a model from the cache in order to use it, and a borrowed model is never
// evicted. So while several tiers work at once, the cache may exceed its capacity by one model for
// each tier. The cache is thread-safe.
class ModelCache {
 public:
  struct GiveBack {
    void operator()(CachedModel* model) const { cache->Return(model); }
    ModelCache* cache = nullptr;
  };
  using Loan = std::unique_ptr<CachedModel, GiveBack>;

  // A Recipe says how to get a model that the cache lacks.
  struct Recipe {
    ModelSpec spec;
    std::shared_ptr<Job> confirms;
    // `fits` takes the number of bytes that the loaded models use, and returns whether the new
    // model fits beside them. If `fits` is not set, the cache finds out by trying to load.
    std::function<bool(int64_t)> fits = {};
    TierRange tiers;  // The tiers that the calling thread serves.
    std::function<absl::StatusOr<std::unique_ptr<GuardedModel>>()> load;
    CancelCheck cancelled;
  };

  // The cache calls `before_eviction` with each model that it is about to evict. If
  // `before_eviction` fails, the call that caused the eviction returns that error.
  ModelCache(int64_t capacity, std::function<absl::Status(CachedModel&)> before_eviction)
      : capacity_(capacity), before_eviction_(std::move(before_eviction)) {}

  // Find borrows the most recently used model that is not borrowed and that `wanted` accepts. It
  // returns null if there is none.
  Loan Find(const std::function<bool(CachedModel&)>& wanted);
  // Load loads a model and lends it to the caller. It first evicts the least recently used models
  // until the new one has room, and sets `displaced` if it evicted any. If only borrowed models are
  // left to evict, Load waits until they are given back.
  absl::StatusOr<Loan> Load(const Recipe& recipe, bool& displaced);
  // Trim frees each model that was generated for a confirming job, once that job has ended. Trim
  // also frees any models beyond the capacity.
  absl::Status Trim();
  // Clear frees all models. None may be borrowed at the time.
  void Clear();

  int64_t size() const;

 private:
  struct Entry {
    CachedModel cached;
    bool borrowed = true;
    int64_t bytes = -1;  // The size is -1 while the model is loading.
  };
  using Entries = std::list<Entry>;

  void Return(CachedModel* model);
  absl::Status MakeRoom(const Recipe& recipe, bool load_has_failed, bool& displaced)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // OldestIdle finds the least recently used model that is not borrowed. If a model's results await
  // a health check, evicting the model means running that check, which may take long. So OldestIdle
  // skips such a model unless its tier is in `tiers`, the tiers that the calling thread serves.
  Entries::iterator OldestIdle(TierRange tiers = {0, -1}) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  absl::Status Evict(Entries::iterator entry) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Erase(Entries::iterator entry) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const int64_t capacity_;
  const std::function<absl::Status(CachedModel&)> before_eviction_;

  mutable Mutex mutex_;
  CondVar changed_;
  Entries entries_ ABSL_GUARDED_BY(mutex_);  // The most recently used model is first.
  int waiting_for_room_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace spherepow
