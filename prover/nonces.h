// These types track which nonces (the numbered inputs of a round) a prover has finished, and which
// it tries next.
//
// Several provers can share a round. A split says which nonces one prover gets: node_id, node_id +
// node_count, node_id + 2 * node_count, and so on. A nonce's position in that list, counted from 0,
// is called its index. A round can be restarted with a different split.
#pragma once

#include <boost/icl/interval_set.hpp>
#include <cstdint>
#include <map>
#include <vector>

#include "common/protocol/nonce_split.h"

namespace spherepow {

// An Interval of indices excludes its upper end. An IntervalSet stores consecutive indices as one
// interval, so it stays small.
using Interval = boost::icl::right_open_interval<int64_t>;
using IntervalSet = boost::icl::interval_set<int64_t, std::less, Interval>;

// FinishedRanges has an entry for each split that a round has used. The entry holds the indices
// that were finished under that split. Two splits may share nonces.
using FinishedRanges = std::map<NodeNonces, IntervalSet>;

// A NonceQueue hands out the nonces of one split, the lowest first. It skips the nonces that are
// already finished under any split. It is not thread-safe.
class NonceQueue {
 public:
  NonceQueue(const NonceSplit& split, FinishedRanges finished);

  // Take returns the next `count` nonces, or all that are left if there are fewer. If a nonce was
  // finished under another split, Take skips the nonce, and marks it as finished under this split
  // too.
  std::vector<int64_t> Take(int64_t count);

  // Call GiveBack and Finish only with a nonce that came from Take.
  void GiveBack(int64_t nonce);
  void Finish(int64_t nonce) { finished_.add(*split_.node.IndexOf(nonce)); }

  // `waiting` returns how many nonces of this split are neither taken nor finished.
  int64_t waiting() const { return waiting_count_; }
  const IntervalSet& finished() const { return finished_; }

 private:
  bool FinishedUnderAnotherSplit(int64_t nonce) const;

  const NonceSplit split_;
  IntervalSet finished_;
  FinishedRanges others_;
  IntervalSet waiting_;
  // The count is cached, because computing it would visit every interval of `waiting_`.
  int64_t waiting_count_ = boost::icl::length(waiting_);
};

}  // namespace spherepow
