// One device's nonces, from when it takes them until their results may count.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "common/protocol/round.h"

namespace spherepow {

// A result is ready when the device has passed a check since, and, if it is a proof that is to be
// rechecked, when a second computation has given the same bits. That one rides in a later batch.
// Results become ready in the order in which their nonces were added. Not thread-safe.
class Backlog {
 public:
  // Distances below `recheck_below` are computed twice; with 0, none is.
  explicit Backlog(double recheck_below) : recheck_below_(recheck_below) {}

  void Add(std::span<const int64_t> nonces);
  // Forgets the nonces that have no result yet, but not the rechecks. Add nothing after it.
  void DropUncomputed();

  // How many computations are waiting, and up to `count` of their nonces from `offset` on.
  int64_t waiting() const { return std::ssize(waiting_); }
  std::vector<int64_t> Peek(int64_t offset, int64_t count) const;

  // Takes the results of the first computations, and returns how many were not rechecks. DataLoss
  // if a recheck differs.
  absl::StatusOr<int64_t> Record(std::span<const double> distances);
  void NoteCheckPassed() { checked_ = taken_ + std::ssize(results_); }

  std::vector<Proof> TakeReady();

 private:
  struct Computation {
    int64_t nonce;
    std::optional<double> first_result;
  };

  const double recheck_below_;
  std::deque<Computation> waiting_;
  std::vector<Proof> results_;
  // These count results from the very first.
  int64_t taken_ = 0;
  int64_t checked_ = 0;
  std::deque<int64_t> unconfirmed_;
};

}  // namespace spherepow
