// These helpers build Merkle trees of proofs that an honest prover would never build. They follow
// docs/protocol.md §12 directly, and do not use the tree code that is being tested.
#pragma once

#include <bit>
#include <string>

#include "common/protocol/proof_tree.h"
#include "common/protocol/round_digest.h"

namespace spherepow::testing {

template <typename... Parts>
Digest TaggedHash(char tag, const Parts&... parts) {
  std::string bytes(1, tag);
  (bytes.append(reinterpret_cast<const char*>(&parts), sizeof parts), ...);
  return Sha256(bytes);
}

inline TreeHead HeadAbove(const Round& round, int64_t count, const Digest& top) {
  return {TaggedHash(2, RoundHash(round), Sha256("int8-v1"), count, top), count};
}

inline int64_t LeftSize(int64_t count) {
  return static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(count) - 1));
}

// HashWithPivots returns the hash of the subtree whose leaves are `openings`, and appends the
// subtree's hashes to each opening's path.
//
// Each inner node has a pivot, a nonce that separates its left leaves from its right leaves. An
// honest tree uses the first nonce on the right. Here `choose_pivot` receives that nonce, and
// returns the pivot to use.
template <typename ChoosePivot>
Digest HashWithPivots(std::span<Opening> openings, const ChoosePivot& choose_pivot) {
  if (openings.size() == 1)
    return TaggedHash(0, openings[0].proof.nonce, openings[0].proof.distance);
  const auto left = openings.first(LeftSize(std::ssize(openings)));
  const auto right = openings.subspan(left.size());
  const Digest left_hash = HashWithPivots(left, choose_pivot);
  const Digest right_hash = HashWithPivots(right, choose_pivot);
  const int64_t pivot = choose_pivot(right[0].proof.nonce);
  for (Opening& opening : left) opening.path.push_back({pivot, right_hash});
  for (Opening& opening : right) opening.path.push_back({pivot, left_hash});
  return TaggedHash(1, pivot, left_hash, right_hash);
}

}  // namespace spherepow::testing
