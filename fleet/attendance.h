// Attendance measures how long a prover was down during a window, and for how long we may have
// missed its work. These two figures decide whether the prover is blamed for lost time. Times are
// measured from the moment when the window opened. "We" means the driver.
#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "absl/time/time.h"

namespace spherepow::fleet {

// Stretches is a set of time intervals. Where intervals overlap, the time counts only once.
class Stretches {
 public:
  void Add(absl::Duration from, absl::Duration to);

  // Until returns how much of the time from 0 to `end` the intervals cover.
  absl::Duration Until(absl::Duration end) const;

 private:
  // The parts are sorted, and do not overlap.
  std::vector<std::pair<absl::Duration, absl::Duration>> parts_;
};

// An Attendance tracks one prover. Time is "in doubt" if the prover may have been kept from working
// then, or may have done work that never reached us. A host is never judged too slow because of
// time in doubt.
class Attendance {
 public:
  // Hear notes any message from the prover. If a long silence came before the message, that time is
  // in doubt: the prover may have been frozen, or we may have been paused.
  void Hear(absl::Duration at);

  // Accept notes that the prover has accepted its round. The time before that is in doubt.
  void Accept(absl::Duration at);

  // Receive notes a message that has a new proof.
  void Receive(absl::Duration at);

  // NoteRoundTrip notes how long the prover took to answer a call. The prover's proofs may take
  // equally long to reach us.
  void NoteRoundTrip(absl::Duration time);

  // DoubtUntil notes that the prover is not searching now, for example because it is loading or
  // cannot be reached. The time up to `now` is in doubt. So is the earlier time spent on unfinished
  // batches, because those batches may be lost.
  void DoubtUntil(absl::Duration now);

  // An outage lasts from the first BeginOutage to the next EndOutage.
  void BeginOutage(absl::Duration since);
  void EndOutage(absl::Duration at);

  absl::Duration last_heard() const { return last_heard_; }
  absl::Duration last_proof() const { return last_proof_; }
  std::optional<absl::Duration> accepted() const { return accepted_; }
  std::optional<absl::Duration> down_since() const { return down_since_; }

  // Down and Doubt return the total time down and the total time in doubt, for a window that ends
  // at `end`.
  absl::Duration Down(absl::Duration end) const;
  absl::Duration Doubt(absl::Duration end) const;

 private:
  std::optional<absl::Duration> accepted_;
  std::optional<absl::Duration> down_since_;
  absl::Duration last_heard_;
  absl::Duration last_proof_;
  // `longest_batch_` is the longest wait so far for a new proof. We use that wait as an estimate of
  // the longest time that one batch takes.
  absl::Duration longest_batch_;
  absl::Duration longest_round_trip_;
  Stretches down_;
  Stretches doubt_;
};

}  // namespace spherepow::fleet
