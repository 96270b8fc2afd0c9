// The models that one of a verifier's devices holds, which its tiers share.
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
  // If set, the model was generated afresh to confirm this one job.
  std::shared_ptr<Job> confirms = {};
  std::unique_ptr<GuardedModel> model = {};
  // The jobs whose results from this model wait for its next check.
  std::set<std::shared_ptr<Job>> awaiting_check = {};
  // Whether the self-test has passed since the model's first batch. Until then a check shows only
  // that the device agrees with itself.
  bool self_tested = false;
};

// A thread borrows a model from the cache in order to use it, and a borrowed model is never
// evicted. So while several tiers work at once, each may hold one model beyond the capacity. The
// cache is thread-safe.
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
    // `fits` returns whether the new model fits beside models that hold so many bytes. If `fits` is
    // not set, the cache finds out by trying to load.
    std::function<bool(int64_t)> fits = {};
    TierRange tiers;  // The tiers that the calling thread serves.
    std::function<absl::StatusOr<std::unique_ptr<GuardedModel>>()> load;
    CancelCheck cancelled;
  };

  // The cache calls `before_eviction` with each model that it is about to evict. An error from it
  // is returned by the call that caused the eviction.
  ModelCache(int64_t capacity, std::function<absl::Status(CachedModel&)> before_eviction)
      : capacity_(capacity), before_eviction_(std::move(before_eviction)) {}

  // Find borrows the most recently used model that is free and that `wanted` accepts. It returns
  // null if there is none.
  Loan Find(const std::function<bool(CachedModel&)>& wanted);
  // Load loads a model and lends it to the caller. It first evicts the least recently used models
  // until the new one has room, and sets `displaced` if it evicted any. If only borrowed models are
  // in the way, it waits for them.
  absl::StatusOr<Loan> Load(const Recipe& recipe, bool& displaced);
  // Trim frees the models whose confirmation has ended, and any models beyond the capacity.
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
  // OldestIdle finds the least recently used idle model. A model whose results await a check counts
  // as idle only for its own tier, since the check may take long.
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
