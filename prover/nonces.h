// Which nonces are a node's, which of them are finished, and which come next.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "prover/interval_set.h"

namespace spherepow {

// The nonces node_id + node_count·x, as far as they fit an int64_t. x is a nonce's index.
struct NodeNonces {
  int64_t node_id = 0;     // At least 0. It may exceed node_count.
  int64_t node_count = 1;  // At least 1.

  int64_t NonceAt(int64_t index) const { return node_id + node_count * index; }
  std::optional<int64_t> IndexOf(int64_t nonce) const;

  friend auto operator<=>(const NodeNonces&, const NodeNonces&) = default;
};

// The nonces that a round is to check.
struct NonceSplit {
  NodeNonces node = {};
  std::optional<int64_t> limit = {};  // Only the first so many.

  int64_t size() const;
  bool Contains(int64_t nonce) const;

  friend bool operator==(const NonceSplit&, const NonceSplit&) = default;
};

// InvalidArgument naming the field.
absl::Status ValidateSplit(const NonceSplit& split);

// The indices finished under each split that a round has had. Two splits may share nonces.
using FinishedRanges = std::map<NodeNonces, IntervalSet>;

// Hands out each nonce of a split that is not finished under any, lowest first. Not thread-safe.
class NonceQueue {
 public:
  NonceQueue(const NonceSplit& split, FinishedRanges finished);

  // Fewer than `count` only if no more are left. A nonce that was finished under another split
  // becomes finished under this one as the queue passes it.
  std::vector<int64_t> Take(int64_t count);

  // For a nonce that was taken.
  void GiveBack(int64_t nonce) { waiting_.Add(*split_.node.IndexOf(nonce)); }
  void Finish(int64_t nonce) { finished_.Add(*split_.node.IndexOf(nonce)); }

  // Neither taken nor finished under this split.
  int64_t waiting() const { return waiting_.CountBelow(INT64_MAX); }
  const IntervalSet& finished() const { return finished_; }

 private:
  bool FinishedUnderAnotherSplit(int64_t nonce) const;

  const NonceSplit split_;
  IntervalSet finished_;
  FinishedRanges others_;
  IntervalSet waiting_;
};

}  // namespace spherepow
