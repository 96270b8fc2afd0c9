// A MemoryDesk answers a prover's two calls for the proof of memory (docs/memory.md). BeginHold has
// each device fill its memory with a data set and keep it there. This keeping of the data sets is
// called a hold. BeginWalk then makes each device read its data set, to prove that the data is
// really there.
#pragma once

#include <memory>
#include <vector>

#include "common/base/mutex.h"
#include "common/rpc/call.h"
#include "prover/memory_hold.h"
#include "prover/options.h"

namespace spherepow {

// A MemoryDesk allows one hold at a time. It is thread-safe, and must outlive its calls.
class MemoryDesk {
 public:
  MemoryDesk(std::vector<std::shared_ptr<SupervisedDevice>> devices, ProverOptions options)
      : devices_(std::move(devices)), options_(std::move(options)) {}

  // Destroying the Call that BeginHold returned ends the hold, if the hold has not ended already.
  Call<HoldReply> BeginHold(const HoldRequest& request);
  Call<WalkReply> BeginWalk(const WalkRequest& request);

  // End ends the current hold, if there is one. The hold's calls then fail with `why`.
  void End(const absl::Status& why);

 private:
  // `lent` has a flag for each device, which says whether the device has been added to the hold.
  // Lend adds each healthy device whose flag is not yet set, and sets the flag. Lend also tells the
  // hold which devices cannot take part.
  void Lend(const std::shared_ptr<MemoryHold>& hold, std::vector<bool>& lent) const;

  const std::vector<std::shared_ptr<SupervisedDevice>> devices_;
  const ProverOptions options_;
  Mutex mutex_;
  std::shared_ptr<MemoryHold> hold_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace spherepow
