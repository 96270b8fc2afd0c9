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

// A MemorySession fills in one Chain (evidence.h) from what a prover sends. The session trusts
// nothing that the prover says, and never retries a call. Destroying the session makes the prover
// free its memory. Use it from one thread only.
class MemorySession {
 public:
  // The constructor asks the prover to make its data sets. `chain` must already have its seeds, and
  // a blank DataSet for each device. `link` is the connection to the prover, and has nothing to do
  // with the links of a chain.
  MemorySession(const fleet::Link& link, const MemoryTerms& terms, Chain& chain,
                HoldRequest request);

  // AwaitDataSets handles the prover's reply about its data sets, if the reply has arrived. Despite
  // its name, it does not block. `elapsed` is the time since the prover was asked.
  void AwaitDataSets(absl::Duration elapsed);
  bool is_making() const { return hold_ && !chain_.ready; }

  // StartWalking sends the chain's seed to the prover, and the prover then starts the chain.
  // StartWalking does nothing if the prover is not ready. `schedule` must stay alive while the
  // session is used.
  void StartWalking(const fleet::Schedule& schedule);
  // Advance handles at most one message of the chain, and returns whether one came.
  bool Advance();
  bool is_walking() const { return walk_ != nullptr; }

  // Conclude fills in the chain's final figures. Call it once, when the window is over.
  void Conclude();

  // `faults` has one string for each device. The string is empty, unless the prover reported that
  // the device failed a check.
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
  int64_t proofs_ = 0;    // How many proofs the prover has sent in all.
  bool drained_ = false;  // Whether the chain's stream has ended without an error.
  Call<HoldReply> hold_;
  Call<WalkReply> walk_;
};

}  // namespace spherepow::audit
