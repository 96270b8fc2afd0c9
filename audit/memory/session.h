// One prover's part in the proof of memory.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "audit/memory/evidence.h"
#include "fleet/attendance.h"
#include "fleet/fleet.h"
#include "fleet/schedule.h"

namespace spherepow::audit {

// Fills in one chain from what its prover sends. A session trusts nothing that it is told, and
// gives no second try. Destroying it makes the prover free its memory. For one thread.
class MemorySession {
 public:
  // Asks the prover for its data sets. The chain has its seeds, and a blank data set for each
  // device.
  MemorySession(const fleet::Link& link, const MemoryTerms& terms, Chain& chain,
                HoldRequest request);

  // Takes the prover's reply on its data sets, if it has come. `elapsed` is the time since asking.
  void AwaitDataSets(absl::Duration elapsed);
  bool is_making() const { return hold_ && !chain_.ready; }

  // Gives the prover the chain's seed, if it is ready. The schedule must outlive the session's use.
  void StartWalking(const fleet::Schedule& schedule);
  // Takes at most one message of the chain, and returns whether one came.
  bool Advance();
  bool is_walking() const { return walk_ != nullptr; }

  void Conclude();

  // What the prover said of each device that failed a check, or else empty.
  const std::vector<std::string>& faults() const { return faults_; }

 private:
  absl::Status TakeDataSets(const HoldReply& reply);
  absl::Status TakeLinks(WalkReply reply);
  void Fail(const absl::Status& status);

  const fleet::Link& link_;
  const MemoryTerms& terms_;
  Chain& chain_;
  std::vector<std::string> faults_;
  std::string hold_id_;
  memory::Plan plan_;
  const fleet::Schedule* schedule_ = nullptr;
  fleet::Attendance attendance_;
  int64_t late_links_ = 0;
  int64_t proofs_ = 0;    // All that it has sent.
  bool drained_ = false;  // Whether the chain's stream has ended well.
  Call<HoldReply> hold_;
  Call<WalkReply> walk_;
};

}  // namespace spherepow::audit
