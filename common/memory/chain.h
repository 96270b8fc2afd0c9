// This is the prover's side of a proof of memory (docs/memory.md §6). Each card (a GPU or a CPU)
// holds a large data set, and does walks, which are series of random reads from it. The work is
// split into short steps called links. All cards must finish one link before any card begins the
// next. The whole series of links is the chain.
#pragma once

#include <span>

#include "absl/status/statusor.h"
#include "common/base/cancellation.h"
#include "common/base/clock.h"
#include "common/base/mutex.h"
#include "common/memory/plan.h"
#include "common/memory/walker.h"

namespace spherepow::memory {

// MeasureBandwidth returns how many bytes a second the card reads when it walks `data`. The result
// decides how many walks the card is given in each link. The call takes a few tenths of a second.
absl::StatusOr<double> MeasureBandwidth(DataSet& data, const Clock& clock = RealClock());

// A Chain keeps the cards in step and collects their results. It starts no threads, so each card
// can use the thread that it already has.
class Chain {
 public:
  // The plan must be valid, and the clock must outlive the chain.
  explicit Chain(Plan plan, const Clock& clock = RealClock());

  // Run does one card's walks, and returns after the last link. Each card's thread calls it once.
  // If a card fails or is cancelled, its Run returns that error, and the other cards get Aborted.
  absl::Status Run(int card, DataSet& data, const CancelCheck& cancelled);

  // transcript() returns the results of the finished links, beginning at link number `first`. The
  // parameter `most` limits the number of links returned. Any thread may call this function.
  Transcript transcript(size_t first = 0, size_t most = kMostLinks) const;

 private:
  absl::Status WalkLinks(int card, DataSet& data, const CancelCheck& cancelled);

  const Plan plan_;
  const Clock& clock_;
  mutable Mutex mutex_;
  CondVar changed_;
  Transcript transcript_ ABSL_GUARDED_BY(mutex_);
  Key key_ ABSL_GUARDED_BY(mutex_);  // This key seeds the walks of the link in progress.
  Link open_link_ ABSL_GUARDED_BY(mutex_);
  // `cards_done_` counts the cards that have finished the link in progress.
  size_t cards_done_ ABSL_GUARDED_BY(mutex_) = 0;
  absl::Status aborted_ ABSL_GUARDED_BY(mutex_);
};

// RunChain runs a whole chain, and starts one thread for each card. `data` has a data set for each
// card of the plan.
absl::StatusOr<Transcript> RunChain(const Plan& plan, std::span<DataSet* const> data,
                                    const CancelCheck& cancelled = {});

}  // namespace spherepow::memory
