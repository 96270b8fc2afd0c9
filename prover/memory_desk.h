// A MemoryDesk answers a prover's two calls for the proof of memory (docs/memory.md). BeginHold has
// each device fill its memory with a data set and keep it there. This keeping of the data sets is
// called a hold. BeginWalk then has the devices read their data sets, to prove that they have them.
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

  // The hold ends at the latest when the Call that BeginHold returned is destroyed.
  Call<HoldReply> BeginHold(const HoldRequest& request);
  Call<WalkReply> BeginWalk(const WalkRequest& request);

  // End ends the current hold, if there is one. The hold's calls then fail with `why`.
  void End(const absl::Status& why);

 private:
  // Lend adds each healthy device to the hold, unless `lent` shows that the device was added
  // before. Lend marks the added devices in `lent`, and tells the hold which devices cannot take
  // part.
  void Lend(const std::shared_ptr<MemoryHold>& hold, std::vector<bool>& lent) const;

  const std::vector<std::shared_ptr<SupervisedDevice>> devices_;
  const ProverOptions options_;
  Mutex mutex_;
  std::shared_ptr<MemoryHold> hold_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace spherepow
