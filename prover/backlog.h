// A Backlog tracks one device's nonces (the numbered inputs that it tries) until their results can
// be trusted. A nonce's result is a distance, and a nonce with a small distance is a proof.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "common/protocol/round.h"

namespace spherepow {

// A result that can be trusted is called ready. A result becomes ready only after the device has
// passed a later health check. If proofs are rechecked, a proof must also be computed again
// in a later batch, and give the same distance. Results become ready in the order in which their
// nonces were added. A Backlog is not thread-safe.
class Backlog {
 public:
  // A nonce is rechecked if its distance is below `recheck_below`. Pass 0 to recheck nothing.
  explicit Backlog(double recheck_below) : recheck_below_(recheck_below) {}

  void Add(std::span<const int64_t> nonces);
  // DropUncomputed forgets the nonces that have no result yet. It keeps the rechecks that are
  // waiting. Do not call Add afterwards.
  void DropUncomputed();

  // `waiting` returns the length of the queue of computations, which includes rechecks.
  int64_t waiting() const { return std::ssize(waiting_); }
  // Peek returns up to `count` nonces of that queue, beginning at `offset`.
  std::vector<int64_t> Peek(int64_t offset, int64_t count) const;

  // Record takes the distances of the computations at the front of the queue. It returns how many
  // of those computations were a nonce's first, as opposed to a recheck. Record returns DataLoss if
  // a recheck gave a different distance.
  absl::StatusOr<int64_t> Record(std::span<const double> distances);
  void NoteCheckPassed() { checked_ = taken_ + std::ssize(results_); }

  // TakeReady removes and returns the results that are ready, whether or not they are proofs.
  std::vector<Proof> TakeReady();

 private:
  struct Computation {
    int64_t nonce;
    std::optional<double> first_result;
  };

  const double recheck_below_;
  std::deque<Computation> waiting_;
  std::vector<Proof> results_;
  // The next three members refer to results by number. Results are numbered from 0, in the order in
  // which they were recorded.
  int64_t taken_ = 0;
  int64_t checked_ = 0;
  std::deque<int64_t> unconfirmed_;
};

}  // namespace spherepow
